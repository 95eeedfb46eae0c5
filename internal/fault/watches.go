package fault

import (
	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/trial/env"
)

// This file has what the faults that end watches have in common.

// eachWatch is what they hit, unless they name a resource.
const eachWatch = "each open watch"

var watchKeys = []string{"verb", "resource", "namespace"}

// silence has the open watches go silent. If there is none, the fault never fires, and rules would have nothing to judge.
func silence(e *env.Env, f *env.Fault, effect apiproxy.Effect) error {
	if err := e.SilenceWatches(f, effect); err != nil || f.Fired > 0 || !e.Judged {
		return err
	}
	return env.ErrStop
}
