package trial_test

import (
	"fmt"
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

// onTwoNodes returns a scenario on the Nodes a and b, with the controller manager. Pods whose names begin with "fails" do so.
func onTwoNodes(steps string) trialtest.Scenario {
	return trialtest.Scenario{
		Subject: "toy", Steps: "- apply: widget.yaml" + steps, Top: "controllerManager: true\npods: [{name: fails*, exitCode: 1, after: 10ms}]",
		Files: map[string]string{"login.yaml": "{apiVersion: v1, kind: Node, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Node, metadata: {name: b}}"},
	}
}

// template is the selector and the template of pods that have the label app, and more fields in their spec.
func template(app, more string) string {
	return fmt.Sprintf("selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: c, image: i}], %s}}", app, more)
}

func TestTheControllersOfPodsGetWhatTheyAskFor(t *testing.T) {
	const apart = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}"
	onTwoNodes(`
		- match: {apiVersion: v1, kind: Node, metadata: {name: b}, status: {allocatable: {cpu: "64"}}}
		- apply: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {` + template("agent", "") + `}}
		- expect: 'objects.filter(o, o.kind == "Pod" && has(o.status.podIP)).map(o, o.spec.nodeName) in [["a", "b"], ["b", "a"]]'
		- never: size(objects.filter(o, o.kind == "Pod")) != 2
		  for: 500ms
		- apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 3, ` + template("db", apart) + `}}
		- expect: 'objects.exists(o, o.kind == "Pod" && o.metadata.name == "db-2" && has(o.status.podIP))'
		- expect: 'objects.all(o, o.kind != "Pod" || o.status.podIP.matches("^(192|198|203)[.]") && objects.exists_one(p, p.kind == "Pod" && p.status.podIP == o.status.podIP))'
		- apply: {apiVersion: batch/v1, kind: Job, metadata: {name: fails}, spec: {backoffLimit: 3, template: {spec: {restartPolicy: OnFailure, containers: [{name: c, image: i}]}}}}
		- match: {apiVersion: batch/v1, kind: Job, metadata: {name: fails}, status: {conditions: [{type: Failed, reason: BackoffLimitExceeded}]}}`).Passes(t)
}

func TestAPodWaitsForANodeThatFitsAndForItsReadinessGate(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, "
	s := onTwoNodes(`
		- match: {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
		- apply: ` + pod + `spec: {nodeSelector: {disk: ssd}, readinessGates: [{conditionType: example.com/joined}],
		    containers: [{name: c, image: i}], initContainers: [{name: setup, image: i}, {name: sidecar, image: i, restartPolicy: Always}]}}
		- match: ` + pod + `status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}
		- apply: {apiVersion: v1, kind: Node, metadata: {name: b, labels: {disk: ssd}}}
		- match: ` + pod + `spec: {nodeName: b}, status: {conditions: [{type: Ready, reason: ReadinessGatesNotReady}],
		    initContainerStatuses: [{name: setup, state: {terminated: {reason: Completed}}}, {name: sidecar, started: true}]}}
		- patch: {status: {conditions: [{type: example.com/joined, status: "True"}]}}
		  of: Pod p
		- match: ` + pod + `status: {conditions: [{type: Ready, status: "True"}]}}
		- apply: {apiVersion: v1, kind: Namespace, metadata: {name: new}}
		- match: {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: new, name: default}}`)
	s.Top = "" // so that no controller manager makes the accounts
	s.Passes(t)
}
