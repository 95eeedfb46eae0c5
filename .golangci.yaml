version: "2"
run:
  build-tags: [browser, soak]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, revive]
  settings:
    # Imports go one way: cmd -> suites -> harness and internal. A reference shares nothing with what checks it, not even
    # a constant, which would let both be wrong together. The test in internal/dev/layers checks the order within harness and internal.
    depguard:
      rules:
        references-stand-alone:
          files: ["**/fixtures/reference/**"]
          deny:
            - {pkg: github.com/telltale/telltale/harness, desc: a reference shares nothing with what checks it}
            - {pkg: github.com/telltale/telltale/suites, desc: a reference shares nothing with what checks it}
            - {pkg: github.com/telltale/telltale/internal, desc: a reference shares nothing with what checks it}
        only-cmd-links-references:
          files: ["**/harness/**", "**/suites/**", "**/internal/**"]
          deny:
            - {pkg: github.com/telltale/telltale/fixtures/reference, desc: a subject is seen only through the API}
        harness-knows-no-suite:
          files: ["**/harness/**", "**/internal/**", "!**/internal/command/catalog/**", "!$test"]
          deny:
            - {pkg: github.com/telltale/telltale/suites, desc: suites import the harness and not the reverse}
            - {pkg: github.com/telltale/telltale/internal/command/catalog, desc: suites import the harness and not the reverse}
        dev-is-for-tests:
          files: ["**/{cmd,suites,harness,internal}/**", "!**/internal/dev/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/dev, desc: only tests use internal/dev}]
        rules-are-pure:
          files: ["**/internal/{analysis,rule}/**", "**/internal/record/*.go", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: &pure rules and analyses are functions of records}
            - {pkg: sigs.k8s.io/controller-runtime, desc: *pure}
            - {pkg: github.com/telltale/telltale/internal/plane, desc: *pure}
            - {pkg: github.com/telltale/telltale/harness, desc: *pure}
            - {pkg: context, desc: *pure}
            - {pkg: sync, desc: *pure}
        real-parts:
          files: ["**/suites/**"]
          deny:
            - {pkg: sigs.k8s.io/controller-runtime/pkg/client/fake, desc: suites use a real apiserver}
            - {pkg: k8s.io/client-go/kubernetes/fake, desc: suites use a real apiserver}
  exclusions:
    rules:
      - {path: _test\.go, linters: [revive, staticcheck], text: "dot.imports"}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
