version: "2"
run:
  build-tags: [browser, soak]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, revive]
  settings:
    # Imports go one way: cmd -> suites -> harness and internal. A reference shares nothing with what checks it, not even
    # a constant, which would let both be wrong together.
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
        # The rows of docs/design.md. Each rule keeps one row from being imported by those above it.
        record:
          files: ["**/internal/{timing,match,printable}/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/record, desc: &back an arrow that points back}]
        input:
          files: ["**/internal/{timing,match,printable,record}/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/input, desc: *back}]
        process:
          files: ["**/internal/{timing,match,printable,record,input}/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/process, desc: *back}]
        proxy:
          files: ["**/internal/{timing,match,printable,record,input,process}/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/proxy, desc: *back}]
        audit:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy}/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/harness/audit, desc: *back}]
        plane:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy}/**", "**/harness/audit/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/plane, desc: *back}]
        library:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane}/**", "**/harness/audit/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/harness, desc: *back}]
          allow: [github.com/telltale/telltale/harness/audit]
          list-mode: lax
        subject:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane}/**", "**/harness/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/subject, desc: *back}]
        judge:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane,subject}/**", "**/harness/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/judge, desc: *back}]
        report:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane,subject,judge}/**", "**/harness/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/report, desc: *back}]
        spec:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane,subject,judge,report}/**", "**/harness/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/spec, desc: *back}]
        step:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane,subject,judge,report,spec}/**", "**/harness/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/step, desc: *back}]
        engine:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane,subject,judge,report,spec,step}/**", "**/harness/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/engine, desc: *back}]
        command:
          files: ["**/internal/{timing,match,printable,record,input,process,proxy,plane,subject,judge,report,spec,step,engine}/**", "**/harness/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/command, desc: *back}]
        dev:
          files: ["**/{cmd,suites,harness,internal}/**", "!**/internal/dev/**", "!$test"]
          deny: [{pkg: github.com/telltale/telltale/internal/dev, desc: *back}]
        rules-are-pure:
          files: ["**/internal/judge/**", "**/internal/record/*.go", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: &pure a rule is a function of records}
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
