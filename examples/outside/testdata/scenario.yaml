apiVersion: telltale/v1
kind: Scenario
subject: subject.yaml
controllerManager: false
requirements:
  - id: refusal-is-told
    says: a Website whose ConfigMap is refused says so, and then goes on
    steps:
      - fault: {verb: create, resource: configmaps, namespace: default, name: hello, status: 403}
      - apply: ../../operator/config/samples/website.yaml
      - expect: object.status.conditions.exists(c, c.message.contains("forbidden"))
      - lift: all
      - expect: object.status.conditions.exists(c, c.reason == "Progressing")
