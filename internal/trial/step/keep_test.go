package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestAKeptValueReachesLaterSteps(t *testing.T) {
	trialtest.Toy(ready + `
		- keep: object.metadata.uid
		  as: uid
		- keep: object.spec.size + 1
		  as: size
		- keep: object.spec
		  as: spec
		- keep: object.metadata.name
		  as: name
		- patch: {spec: {size: '${kept.size}', was: '${kept.spec}', text: 'size ${kept.size}'}}
		- expect: object.spec.size == 2 && kept.size == 2 && object.spec.was.size == 1 && object.spec.text == "size 2"
		- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: extra}, data: {owner: '${kept.uid}'}}
		- expect: object.data.owner == kept.uid
		- match: {apiVersion: v1, kind: ConfigMap, metadata: {ownerReferences: [{uid: '${kept.uid}'}]}}
		- run: [test, '${kept.size}', =, "2"]
		- delete: ConfigMap ${kept.name}
		- noMatch: {apiVersion: v1, kind: ConfigMap, metadata: {name: '${kept.name}'}}`).Passes(t)
}

func TestAKeptValueCanNameAnObject(t *testing.T) {
	trialtest.Toy(ready + `
		- keep: object.metadata.name + "2"
		  as: name
		- apply: {apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: '${kept.name}'}}
		- expect: done && object.metadata.name == "w2" && object.status.ready
		- delete: applied
		- expect: gone && !objects.exists(o, o.kind == "Widget")`).Passes(t)
}

func TestKeepFailsIfThereIsNoValue(t *testing.T) {
	trialtest.Toy(ready+`
		- keep: object.status.address
		  as: address
		  within: 50ms`).Fails(t, "step 3: within 50ms, object.status.address has a value")
}
