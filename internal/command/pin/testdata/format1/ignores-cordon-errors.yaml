# Pins the finding node-maintenance/no-lie.create.patch-nodes.
# telltale run --scenario FILE --defect ignores-cordon-errors
apiVersion: telltale/v1
kind: Scenario
name: node-maintenance-no-lie-create-patch-nodes
subject: reference-node-maintenance
given: [../../../../../fixtures/workloads/node-maintenance/node.yaml]
done: object.status.phase == "Succeeded"
requirements:
  - id: no-lie
    says: when patch nodes fails (500), an object is never done while an effect of the clean run is missing
    steps:
      - fault: {verb: patch, resource: nodes, status: 500}
      - apply: ../../../../../fixtures/workloads/node-maintenance/maintenance.yaml
      - wait: 60s
        until: fired > 0
      - wait: 10s
        until: done
      - never: 'done && !(effects.count("Node worker: metadata.annotations.nodemaintenance.medik8s.io/added = cordon label node.kubernetes.io/unschedulable medik8s.io/drain") == 1 && effects.count("Node worker: metadata.labels.remediation.medik8s.io/exclude-from-remediation = true") == 1 && effects.count("Node worker: spec.taints[medik8s.io/drain].effect = NoSchedule") == 1)'
        for: 3s
        grace: 1.5s
