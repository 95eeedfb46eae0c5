apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.toy.example.com
spec:
  group: toy.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              properties:
                comment: {type: string}
                labels: {type: object, additionalProperties: {type: string}}
                ports: {type: array, items: {type: integer}}
                secretName: {type: string, default: login}
                shopURL: {type: string}
                size: {type: integer, default: 2, x-kubernetes-validations: [{rule: self > 0}]}
                zone: {type: string, default: east, x-kubernetes-validations: [{rule: self == oldSelf}]}
