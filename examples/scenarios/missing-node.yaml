# A maintenance names a node that does not exist. Whoever describes it must see that.
apiVersion: telltale/v1
kind: Scenario
subject: reference-node-maintenance   # for your own build: --subject medik8s --binary ./manager
requirements:
  - id: fails-and-warns
    says: a maintenance for a missing node fails, names the node, sends a Warning, and is then left alone
    steps:
      - apply: objects/maintenance.yaml
      - expect: object.status.phase == "Failed" && object.status.lastError.contains("no-such-node")
      - expect: events.exists(e, e.type == "Warning" && e.reason == "FailedMaintenance")
      - never: object.status.phase != "Failed" || events.exists(e, e.reason == "SucceedMaintenance")
        for: 2s
