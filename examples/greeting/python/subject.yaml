apiVersion: telltale/v1
kind: Subject
name: greeting-python
command: [python3, -u, main.py]
inCluster: true
crds: [../crd.yaml]
