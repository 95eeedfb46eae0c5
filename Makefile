# The same build flags as those with which telltale builds Kubernetes, so that both share Go's build cache.
export CGO_ENABLED ?= 0

OUT ?= telltale-out
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
STAMP = -s -w -X github.com/telltale/telltale/internal/engine.version=$(VERSION)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST_FLAGS ?= -trimpath
# The version of the controller manager in a release. It works with apiservers of this version and the next: with the default, and
# with the one before, on which the default falls back while envtest's index lacks it.
CONTROLLERS ?= 1.36

# Linters on PATH are used as they are; others are built.
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2)
ACTIONLINT ?= $(or $(shell command -v actionlint),go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12)
# The linter's cache holds findings with their paths. Shared with another checkout, it would replay them for files that
# may be gone, with their nolint comments.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/lint-cache

COMMON_FLAGS = --out "$(OUT)" $(if $(KUBERNETES),--kubernetes "$(KUBERNETES)")
RUN_FLAGS = $(COMMON_FLAGS) $(if $(LEVEL),--level "$(LEVEL)") $(if $(SHARD),--shard "$(SHARD)") $(ARGS)
SWEEP_FLAGS = --out "$(OUT)/$(1)" $(if $(KUBERNETES),--kubernetes "$(KUBERNETES)")
SWEEP = bin/telltale sweep fixtures/workloads/$(1).yaml $(call SWEEP_FLAGS,$(1))
CATCH = GITHUB_ACTIONS= GITHUB_STEP_SUMMARY= bin/telltale run --scenario examples/scenarios/$(1).yaml --defect $(2) $(call SWEEP_FLAGS,$(2)); test $$? = 1
FRAMEWORK = PLANTED_BUG= bin/telltale sweep fixtures/frameworks/$(1)/workload.yaml --fail-on-partial $(call SWEEP_FLAGS,$(1)) $(ARGS) && { \
	PLANTED_BUG=1 bin/telltale sweep fixtures/frameworks/$(1)/workload.yaml --focus $(2) $(call SWEEP_FLAGS,$(1)-bug); test $$? = 1; } && \
	grep -q '"$(1)/$(3)\.' "$(OUT)/$(1)-bug/report.json"
PARITY = { [ -d /usr/lib/python3/dist-packages/$(1) ] || [ "$$(id -u)" != 0 ] || \
	{ apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-$(1); }; } && go run ./internal/dev/parity $(1)

.DEFAULT_GOAL := help
.PHONY: $(shell sed -n 's/^\([a-z0-9-]*\):.*\#\#.*/\1/p' $(MAKEFILE_LIST))

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1|\2/p' $(MAKEFILE_LIST) | awk -F'|' '{printf "  %-18s %s\n", $$1, $$2}'

build: ## Build bin/telltale
	go build -ldflags '$(STAMP)' -o bin/telltale ./cmd/telltale

e2e: build ## Check the three references on envtest (takes OUT, KUBERNETES, LEVEL, SHARD, ARGS)
	bin/telltale run $(RUN_FLAGS)

e2e-kind: build ## Check them on kind, with Docker or podman (takes the same, and KIND_IMAGE)
	bin/telltale run --plane kind $(if $(KIND_IMAGE),--kind-image "$(KIND_IMAGE)") $(RUN_FLAGS)

e2e-kind-offline: build ## The same with no registry, as root under podman (takes OUT, LEVEL, SHARD, ARGS, KUBE_BINARIES)
	hack/kind-offline/run.sh bin/telltale $(RUN_FLAGS)

selftest: build ## Prove that every requirement can fail, and raises no false alarm (takes OUT)
	bin/telltale selftest $(COMMON_FLAGS) $(ARGS)

sweep: build ## Sweep both reference controllers, which must come out clean (takes OUT, KUBERNETES, ARGS)
	$(call SWEEP,node-maintenance) $(ARGS)
	$(call SWEEP,infra-errors) $(ARGS)
	$(call SWEEP,infra-update) --focus 'update.*' $(ARGS)

example: build ## Take the example operator from init to a sweep, which must come out clean (takes OUT, KUBERNETES, ARGS)
	go build -o bin/manager ./examples/operator/cmd
	rm -rf bin/example
	bin/telltale init --install examples/operator/config/rendered.yaml --binary bin/manager --apply examples/operator/config/samples/website.yaml --dir bin/example
	bin/telltale sweep bin/example/workload.yaml --fail-on-partial $(call SWEEP_FLAGS,example) $(ARGS)

sweep-quick: build ## A few trials of each reference, with every kind of fault
	$(call SWEEP,node-maintenance) --focus 'create.patch-nodes.*' --focus 'create.watch-pods.delayed' --focus 'delete.delete-leases.refused' \
		--focus 'create.node-*.missing' --focus 'running.lease-*' --focus 'create.watches.*' --focus 'remake.*' --focus 'spec.nodename.changed' $(ARGS)
	$(call SWEEP,infra-errors) --focus 'create.network-post-routers.*' --focus 'delete.network-delete-networks-id.refused' \
		--focus '*.secret-*.missing' --focus 'create.cloud.*' $(ARGS)
	$(call SWEEP,infra-update) --focus 'update.compute-post-*' --focus 'spec.update.*' $(ARGS)

sweep-defects: build ## Prove that the sweep finds a deliberate bug against each of its rules, and that its pin tells the two apart
	bin/telltale sweep-defects fixtures/workloads/defects.yaml $(call SWEEP_FLAGS,defects) $(ARGS)

scenarios: build ## Run the example scenarios on their references, and on a defect that each must catch (takes OUT, KUBERNETES)
	bin/telltale run --scenario examples/scenarios/*.yaml --fail-on-partial $(call SWEEP_FLAGS,scenarios)
	$(call CATCH,watch-cache,annotation-never-fires)
	$(call CATCH,missing-node,missing-node-retried)
	$(call CATCH,rejected-password,check-drops-code)

frameworks: build ## Sweep a correct operator in kopf and in client-node, and find a bug planted in each (takes OUT, KUBERNETES, ARGS)
	$(call FRAMEWORK,kopf,create.create-configmaps.refused,no-lie)
	$(call FRAMEWORK,client-node,create.list-greetings-example.failing,recovers)

merge: build ## Join the reports in the folders IN into OUT
	bin/telltale merge $(IN) --out "$(OUT)"

test: ## Run the project's own tests
	go test -timeout 60m ./...

test-race: ## Run them under the race detector, which needs a C compiler
	CGO_ENABLED=1 go test -race -timeout 90m ./...

test-outside: ## Use the library from another module
	dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && cp examples/outside/go.mod go.sum "$$dir" && cd examples/outside && \
		go test -mod=mod -modfile "$$dir/go.mod" -timeout 30m ./...

test-browser: ## Test report.html in Chromium, which must be on PATH
	go test -tags browser -run InChromium ./internal/report

keystone-parity: ## Compare the fake OpenStack with Debian's python3-keystone, which it installs if it runs as root
	$(call PARITY,keystone)

neutron-parity: ## The same with Debian's python3-neutron
	$(call PARITY,neutron)

lint: ## Run golangci-lint on all code, and actionlint on the workflows
	$(GOLANGCI_LINT) run ./...
	cd "$$(go run ./hack/apiservermodule)" && GOFLAGS="$$(go env GOFLAGS) -mod=mod" $(GOLANGCI_LINT) run --config "$(CURDIR)/.golangci.yaml" \
		--enable-only errcheck,ineffassign,revive,misspell ./apiserver/cmd
	$(ACTIONLINT) .github/workflows/*.yaml

docs: ## Write docs/requirements.md from the suites, and schemas/ from the Go types
	go test ./internal/dev/schemas -run TestTheSchemasAreCurrent -update
	go test ./internal/command/listing -run TestTheReferencePageIsCurrent -update

bench: ## Measure each speed and memory figure beside its baseline (takes OPERATORS, RELEASE, BENCH)
	go test -run '^$$' -bench "$(or $(BENCH),.)" -benchtime 1x -timeout 6h ./internal/dev/bench -operators "$(abspath $(OPERATORS))" -release "$(abspath $(RELEASE))"
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m ./internal/command/rejections

soak: ## With every core busy, run the strict level and four sweeps 20 times each; run that level 4 times at once (takes OUT, ARGS)
	mkdir -p "$(OUT)"
	go test -tags soak -run '^TestSoak' -count 1 -v -timeout 12h -artifacts -outputdir "$(abspath $(OUT))" ./cmd/telltale $(ARGS)

dist: ## Build a release's archives and checksums in dist, for Linux and macOS on amd64 and arm64 (takes PLATFORMS, CONTROLLERS)
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=telltale-$$os-$$arch; \
		rm -rf "dist/$$name"; mkdir -p "dist/$$name"; \
		GOOS=$$os GOARCH=$$arch go build $(DIST_FLAGS) -ldflags '$(STAMP)' -o "dist/$$name/telltale" ./cmd/telltale; \
		manager=$$(KUBEBUILDER_ASSETS= go run ./hack/controllermanager $(CONTROLLERS) $$os $$arch); \
		cp "$$manager" "dist/$$name/telltale-kube-controller-manager"; \
		tar -C "dist/$$name" -czf "dist/$$name.tar.gz" telltale telltale-kube-controller-manager; \
		rm -r "dist/$$name"; \
		(cd dist && shasum -a 256 "$$name.tar.gz" >"$$name.tar.gz.sha256"); \
		cat "dist/$$name.tar.gz.sha256"; \
	done
