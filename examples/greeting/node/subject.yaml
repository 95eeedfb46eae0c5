apiVersion: telltale/v1
kind: Subject
name: greeting-node
command: [node, main.mjs]
crds: [../crd.yaml]
