package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestCloudDeleteDeletesWhatItNames(t *testing.T) {
	trialtest.Scenario{Subject: "toy", Cloud: true, Steps: `
		- run: ['${SELF}', client, network, shoot-a]
		- run: ['${SELF}', client, network, other]
		- expect: effects.count("cloud network *") == 2
		- cloudDelete: network shoot-*
		- expect: effects.count("cloud network *") == 1 && effects.count("cloud network other") == 1
		- cloudDelete: network shoot-*
		  within: 50ms`}.EndsInError(t, `step 6: the cloud has no network shoot-\*`)
}
