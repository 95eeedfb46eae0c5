apiVersion: nodemaintenance.medik8s.io/v1beta1
kind: NodeMaintenance
metadata:
  name: mistyped
spec:
  nodeName: no-such-node
