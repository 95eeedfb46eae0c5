package fault_test

import (
	"testing"
)

func TestThrottledLastsUntilItIsLifted(t *testing.T) { lasting("effect: throttled", 429).Passes(t) }
