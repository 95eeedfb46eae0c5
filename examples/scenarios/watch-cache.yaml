# A watch cache is slow to initialize. The audit log must say that this is why watches are refused.
apiVersion: telltale/v1
kind: Scenario
subject: reference-watch-cache   # for your own build: --subject kubernetes --binary ./kube-apiserver
requirements:
  - id: refusal-is-explained
    says: a watch that is refused while the cache initializes has the reason in its audit entry, and is served later
    steps:
      - fault: {effect: held-cache, resource: podtemplates}
      - watch: podtemplates
      - expect: >
          audit.exists(a, a.responseStatus.code == 429 &&
            a.annotations["openshift.io/watch-reject-reason"] == "storage_initializing")
        within: 5s
      - lift: all
      - wait: 1s
      - watch: podtemplates
      - expect: audit.exists(a, a.at > since && a.responseStatus.code == 200)
