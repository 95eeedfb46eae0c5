apiVersion: telltale/v1
kind: Workload
name: greeting
subject: subject.yaml
apply: [../greeting.yaml]
done: object.status.phase == "Ready"
