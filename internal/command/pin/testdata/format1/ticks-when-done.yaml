# Pins the finding node-maintenance/churn.status.clean.
# telltale run --scenario FILE --defect ticks-when-done
apiVersion: telltale/v1
kind: Scenario
name: node-maintenance-churn-status-clean
subject: reference-node-maintenance
given: [../../../../../fixtures/workloads/node-maintenance/node.yaml]
done: object.status.phase == "Succeeded"
requirements:
  - id: churn
    says: with no fault, there is no flood of Events, and an object that is done is left alone
    steps:
      - apply: ../../../../../fixtures/workloads/node-maintenance/maintenance.yaml
      - expect: done
        within: 60s
      - wait: 5s
      - delete: applied
      - expect: gone
        within: 60s
      - never: violations.exists(v, v.rule == "churn" && v.about == "update nodemaintenances.nodemaintenance.medik8s.io/status")
        for: 7s
