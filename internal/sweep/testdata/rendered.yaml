# The toy as a deployed subject: a controller, and a webhook that converts Widgets and makes its own certificate.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.toy.example.com}
spec:
  group: toy.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: Cg==, service: {namespace: toys, name: hook}}}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: &any {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
    - {name: v2, served: true, storage: false, subresources: {status: {}}, schema: *any}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: toy}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: toy}
rules:
  - {apiGroups: [toy.example.com], resources: [widgets, widgets/status], verbs: [watch, patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], verbs: [update]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: toy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: toy}
subjects: [{kind: ServiceAccount, name: toy, namespace: toys}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {shape: round}}
---
{apiVersion: v1, kind: Secret, metadata: {name: certificate}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443, targetPort: 11443}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller}
spec:
  template:
    spec:
      serviceAccountName: toy
      containers:
        - name: controller
          image: toy
          args: [pod, /etc/toy/colour.txt, $(ALL), $$(ALL), $(UNKNOWN), --leader-elect]
          resources: {limits: {cpu: 1500m}}
          envFrom: [{prefix: ANY_, configMapRef: {name: settings}}, {secretRef: {name: absent, optional: true}}]
          env:
            - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: SHAPE, valueFrom: {secretKeyRef: {name: keys, key: shape}}}
            - {name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: ALL, value: $(ANY_colour)-$(NAMESPACE)-$(SHAPE)-$(CORES)}
          volumeMounts: [{name: settings, mountPath: /etc/toy/colour.txt, subPath: colour}]
      volumes: [{name: settings, configMap: {name: settings}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hook}
spec:
  template:
    metadata: {labels: {app: hook}}
    spec:
      serviceAccountName: toy
      containers: [{name: hook, image: toy, args: [hook, /tls], volumeMounts: [{name: tls, mountPath: /tls}]}]
      volumes: [{name: tls, secret: {secretName: certificate}}]
