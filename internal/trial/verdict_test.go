package trial_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

// pinned is a requirement as telltale pin writes it, whose fault refuses the creation of a ConfigMap.
func pinned(subject, rules, target string) trialtest.Scenario {
	return trialtest.Scenario{Subject: subject, Rules: rules, Steps: `
		- fault: {verb: create, resource: configmaps, target: ` + target + `, status: 403}
		- submit: create
		- await: fired
		- await: told
		- lift: all
		- await: done
		- await: quiet
		- await: clean-state`}
}

func TestRulesPassASoundSubject(t *testing.T) {
	pinned("toy", "crashes, tells, recovers", "default/w").Passes(t)
}

func TestRulesFailAFlawedSubject(t *testing.T) {
	pinned("toy, panics", "crashes", "default/w").Fails(t, `^crashes\.`)
}

func TestRulesDoNotPassOnceTheTargetHasAnotherName(t *testing.T) {
	pinned("toy, panics", "crashes", "default/old-name").EndsInError(t, "the fault of step 1, .*old-name.* never fired.*create configmaps default/w")
}

func TestRulesDoNotPassIfAnotherRuleStopsTheTrial(t *testing.T) {
	pinned("toy, panics", "no-leak", "default/w").Fails(t, `did not get past step \d, since it broke another rule\ncrashes\.`)
}
