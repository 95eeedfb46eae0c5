package step_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestMain(m *testing.M) { trialtest.Main(m) }

// ready is the first two steps of most tests.
const ready = `
	- apply: widget.yaml
	- expect: done`
