package step_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/dev/trialtest"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial"
)

// judged returns a requirement with rules. Those for one subject share their clean runs.
func judged(subject, steps string) trialtest.Scenario {
	return trialtest.Scenario{Subject: subject, Rules: "recovers", Steps: steps, Top: "update: [bigger.yaml]", Files: map[string]string{
		"bigger.yaml": "{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}, spec: {size: 2}}",
	}}
}

const created = `
	- submit: create
	- await: done
	- await: quiet`

// now is a step that fails unless a condition holds already.
func now(condition string) string { return "\n- always: " + condition + "\n  for: 1ms" }

// lasted returns how long the last step with an action took.
func lasted(ran trial.Ran, action record.Action) (d time.Duration) {
	for _, s := range ran.Record.Steps {
		if s.Action == action {
			d = s.Ended - s.Began
		}
	}
	return d
}

func TestTheMilestonesOfALastingFault(t *testing.T) {
	ran := judged("steward", `
		- fault: {verb: create, resource: configmaps, status: 403}
		- submit: create
		- await: fired`+now("fired > 0")+`
		- await: told`+now("told")+`
		- lift: all
		- await: done`+now("done")+`
		- await: quiet
		- await: clean-state`+now(`effects.count("ConfigMap default/w") == 1`)).Record(t)
	NewWithT(t).Expect(ran).To(And(HaveField("Stopped", false), HaveField("Unfired", BeNil())))
}

func TestTheMilestonesOfAFaultOnWatches(t *testing.T) {
	ran := judged("steward", created+`
		- expect: size(calls.filter(c, c.verb == "watch" && c.status == 200)) >= 2
		- fault: {effect: initializing}
		- await: refusals
		- lift: all
		- await: watching`+now(`size(calls.filter(c, c.verb == "watch" && c.status == 200)) >= 4`)).Record(t)
	g := NewWithT(t)
	g.Expect(ran.Stopped).To(BeFalse())
	g.Expect(lasted(ran, "refusals")).To(BeNumerically(">=", 600*time.Millisecond))
}
