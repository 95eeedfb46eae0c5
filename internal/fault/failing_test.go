package fault_test

import (
	"testing"
)

func TestFailingLastsUntilItIsLifted(t *testing.T) { lasting("effect: failing", 500).Passes(t) }
