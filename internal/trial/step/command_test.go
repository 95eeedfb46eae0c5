package step_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/dev/trialtest"
)

func TestRunTakesAListOrAShellLine(t *testing.T) {
	trialtest.Toy(`
		- run: [echo, '$HOME; a  b']
		  as: said
		- expect: kept.said == "$HOME; a  b"
		- run: test -f widget.yaml && exit 3
		  exitCode: 3`).Passes(t)
}

func TestRunFailsOnAnotherExitCode(t *testing.T) {
	trialtest.Toy(`- run: printf 'it %s' broke; exit 3`).Fails(t, "exits with status 0.*status 3.*it broke")
}

func TestRunOfAMissingProgramIsAnError(t *testing.T) {
	trialtest.Toy(`- run: [./no-such-program]`).EndsInError(t, "step 1: .*no-such-program")
}

func TestRunReachesThePlaneAndLeavesNothingThere(t *testing.T) {
	for range 2 { // the second create would fail if the first had left its object
		trialtest.Toy(`
			- run: ['${SELF}', client, create, by-command]
			- match: {apiVersion: v1, kind: ConfigMap, metadata: {name: by-command}}`).Passes(t)
	}
}

func TestAKeptValueIsNeverReadAsACommand(t *testing.T) {
	trialtest.Toy(`
		- run: [echo, '; touch x $(touch x) "; touch x']
		  as: text
		- run: echo ${kept.text}
		  as: bare
		- run: echo "${kept.text}"
		  as: quoted
		- expect: kept.bare == kept.text && kept.quoted == kept.text
		- run: test ! -e x`).Passes(t)
}

func TestRunGetsOnlyTheVariablesThatItAsksFor(t *testing.T) {
	t.Setenv("COLOUR", "red")
	trialtest.Toy(`
		- run: test -z "$COLOUR" && test "$HOME" != "` + os.Getenv("HOME") + `"
		- run: test "$COLOUR" = red
		  passEnv: [COLOUR]`).Passes(t)
}

func TestNoProcessOutlivesRun(t *testing.T) {
	// The child is started with a TMPDIR of its own, by which it can be found. The command goes on once the child has that.
	dir := t.TempDir()
	child := fmt.Sprintf(`TMPDIR=%s sh -c 'touch started; exec sleep 600' & until test -e started; do sleep 0.01; done`, dir)
	trialtest.Toy("- run: " + child).Passes(t)
	testbed.ExpectNoProcesses(t, dir)

	trialtest.Toy("- run: "+child+"; wait\n  within: 300ms").Fails(t, "it was still running")
	testbed.ExpectNoProcesses(t, dir)
}
