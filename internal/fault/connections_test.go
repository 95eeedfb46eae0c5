package fault_test

import (
	"fmt"
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
	"github.com/telltale/telltale/internal/subject"
)

const cacheObjects = `
	{apiVersion: v1, kind: Pod, metadata: {name: cache-0, labels: {app: cache}}, spec: {hostname: cache-0, subdomain: peers, containers: [{name: c, image: c}]}}
	---
	{apiVersion: v1, kind: Service, metadata: {name: cache}, spec: {selector: {app: cache}, ports: [{port: 6379}]}}
	---
	{apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {selector: {app: cache}, clusterIP: None}}`

// calling returns a scenario in which the subject calls a cache, which stands for the pod cache-0 once cache.yaml is applied.
func calling(t *testing.T, steps string) trialtest.Scenario {
	if err := subject.CanIsolate(); err != nil {
		t.Skip("this system allows no private namespaces: ", err)
	}
	return trialtest.Scenario{Subject: "caller", InCluster: true, Steps: steps, Files: map[string]string{"cache.yaml": cacheObjects}, Top: `
		services: {cache: {command: ['${SELF}', cache, '127.0.0.1:${PORT_1}'], url: 'tcp://127.0.0.1:${PORT_1}', pods: {name: 'cache-*', ports: [6379]}}}`}
}

func widgetAt(name, address string) string {
	return fmt.Sprintf("\n- apply: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: %s}, spec: {address: '%s'}}", name, address)
}

const (
	applyCache = "\n- apply: cache.yaml"
	expectDone = "\n- expect: done"
)

func expectMessage(text string) string {
	return fmt.Sprintf("\n- expect: object.status.message.contains(%q)", text)
}

func TestTheNamesOfServicesAndPodsLeadToAService(t *testing.T) {
	calling(t, widgetAt("a", "cache:6379")+expectMessage("no such host")+applyCache+expectDone+
		widgetAt("b", "cache.default.svc.cluster.local:6379")+expectDone+
		widgetAt("c", "peers.default:6379")+expectDone+
		widgetAt("d", "cache-0.peers.default.svc:6379")+expectDone+
		widgetAt("e", "cache:6380")+expectMessage("connection refused")).Passes(t)
}

func TestAServiceIsUnreachableWhileItsPodIsGone(t *testing.T) {
	calling(t, applyCache+widgetAt("a", "cache:6379")+expectDone+`
		- delete: {apiVersion: v1, kind: Pod, metadata: {name: cache-0}}
		- noMatch: {apiVersion: v1, kind: Pod}
		  for: 1ms`+
		widgetAt("b", "cache:6379")+expectMessage("cannot set its key")+`
		- never: done
		  for: 1s`+applyCache+`
		- match: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: b}, status: {ready: true}}`).Passes(t)
}

func TestConnectionsAreResetCutOrLeftHanging(t *testing.T) {
	calling(t, applyCache+widgetAt("a", "cache:6379")+expectDone+`
		- fault: {service: cache, effect: unreachable}`+widgetAt("b", "cache:6379")+`
		- expect: size(calls.filter(c, c.injected)) >= 2 && object.status.message.contains("cannot set its key")
		- lift: all`+expectDone+`
		- fault: {service: cache, effect: cut}`+widgetAt("c", "cache:6379")+expectMessage("connection reset by peer")+expectDone+`
		- fault: {service: cache, effect: hanging}`+widgetAt("d", "cache:6379")+expectMessage("i/o timeout")+expectDone).Passes(t)
}

func TestAServiceReplacesAURLAndCanHaveATokenReviewed(t *testing.T) {
	trialtest.Scenario{Subject: "toy", Top: `
		services: {cache: {command: ['${SELF}', cache, '127.0.0.1:${PORT_1}'], url: 'redis://127.0.0.1:${PORT_1}', replaces: ['rediss://cache.example.com'],
		  setup: [['${SELF}', review, '${APISERVER_URL}', '${APISERVER_CA_FILE}', '${APISERVER_TOKEN_FILE}']]}}`,
		Steps: widgetAt("a", "rediss://cache.example.com/0") + `
		- expect: object.spec.address.matches("^redis://127.0.0.1:[0-9]+/0$")`}.Passes(t)
}
