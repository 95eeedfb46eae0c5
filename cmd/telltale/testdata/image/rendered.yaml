apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: toy}
rules:
  - {apiGroups: [toy.example.com], resources: [widgets, widgets/status], verbs: [watch, patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: toy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: toy}
subjects: [{kind: ServiceAccount, name: toy, namespace: toys}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: toy, namespace: toys}
spec:
  template:
    spec:
      serviceAccountName: toy
      initContainers:
        - {name: first, image: "toy:v0", args: [prepare, /shared/prepared], env: [{name: STEP, value: "1"}], volumeMounts: [{name: tmp, mountPath: /shared}]}
        - {name: foreign, image: "other:v0"}
        - {name: second, image: "toy:v0", args: [prepare, /tmp/prepared], env: [{name: STEP, value: "2"}], volumeMounts: [{name: tmp, mountPath: /tmp}]}
      containers:
        - name: manager
          image: toy:v0
          args: [toy, $(FLAW)]
          env: [{name: FLAW, value: silent}, {name: REPLACED, value: the container's}]
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
