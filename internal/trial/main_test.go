package trial_test

import (
	"testing"

	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestMain(m *testing.M) { trialtest.Main(m) }
