# A subject file as release 3edcfde read it. Never change it.
apiVersion: telltale/v1
kind: Subject
name: flawed
command: ["${BINARY}", toy, silent, litters, forgetful]
crds: [../crd.yaml]
