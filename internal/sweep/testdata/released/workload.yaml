# A workload as release 3edcfde read it. Never change it.
apiVersion: telltale/v1
kind: Workload
name: toy
subject: subject.yaml
given: []
apply: [widget.yaml]
done: object.status.ready
controllerManager: false
within: {tell: 3s, recover: 20s}
ignore: [status.retries]
accepted:
  tells.create.create-configmaps: it retries without a word
  toy/recovers.leftover.*: its ConfigMap has no owner
