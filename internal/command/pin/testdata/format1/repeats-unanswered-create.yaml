# Pins the finding infra-errors/recovers.created.cloud-network.
# telltale run --scenario FILE --defect repeats-unanswered-create
apiVersion: telltale/v1
kind: Scenario
name: infra-errors-recovers-created-cloud-network
subject: reference-infra-errors
given: [../../../../../fixtures/workloads/infra-errors/shoot.yaml]
done: object.status.lastOperation.state == "Succeeded"
requirements:
  - id: recovers
    says: when network POST /v2.0/networks is applied but its reply is lost, once, after a fault the clean run's end state is reached, and deletion leaves nothing
    steps:
      - fault: {service: network, method: POST, path: /v2.0/networks, effect: lost-reply}
      - apply: ../../../../../fixtures/workloads/infra-errors/infrastructure.yaml
      - expect: done
        within: 60s
      - wait: 1s
      - expect: effects.count("cloud network shoot") == 1
        within: 5s
