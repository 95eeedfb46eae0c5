# Keystone rejects the password. The code in lastError must send the user to their credentials.
apiVersion: telltale/v1
kind: Scenario
subject: reference-infra-errors   # for your own build: --subject gardener-openstack --binary ./extension
given: [../../fixtures/workloads/infra-errors/shoot.yaml]
requirements:
  - id: has-its-code
    says: a rejected password is reported as ERR_INFRA_UNAUTHENTICATED, and the error goes once it is accepted
    steps:
      - fault: {service: identity, method: POST, path: /v3/auth/tokens, status: 401}
      - apply: ../../fixtures/workloads/infra-errors/infrastructure.yaml
      - expect: object.status.lastError.codes == ["ERR_INFRA_UNAUTHENTICATED"]
      - lift: all
      - patch: {metadata: {annotations: {gardener.cloud/operation: reconcile}}}
      - expect: object.status.lastOperation.state == "Succeeded" && !has(object.status.lastError)
        within: 30s
