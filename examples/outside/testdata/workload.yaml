apiVersion: telltale/v1
kind: Workload
subject: subject.yaml
apply: [../../operator/config/samples/website.yaml]
done: object.status.conditions.exists(c, c.reason == "Progressing")
controllerManager: false
