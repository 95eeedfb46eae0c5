apiVersion: telltale/v1
kind: Scenario
name: greeting
subject: subject.yaml
requirements:
  - id: config-map-follows
    says: the ConfigMap follows the text, and an empty text is refused
    steps:
      - apply: ../greeting.yaml
      - match: {apiVersion: v1, kind: ConfigMap, metadata: {name: hello}, data: {text: Hello}}
      - keep: object.metadata.uid
        as: uid
      - patch: {spec: {text: "${kept.uid}"}}
      - expect: objects.exists(o, o.kind == "ConfigMap" && o.data.text == kept.uid)
      - patch: {spec: {text: ""}}
        rejected: code == 422 && message.contains("spec.text")
      - run: test -s "$KUBECONFIG"
      - delete: applied
      - noMatch: {apiVersion: v1, kind: ConfigMap, metadata: {name: hello}}
