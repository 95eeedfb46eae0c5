// Command telltale checks that Kubernetes software says why it failed.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/report"
)

func main() {
	root := &cobra.Command{
		Use:   "telltale",
		Short: "Check that Kubernetes software says why it failed",
		Long: `telltale boots a real kube-apiserver and etcd, breaks one thing on purpose, and reads what a person on call
would read: the audit log, Events and status.lastError.`,
		Example: `  telltale run                                        # check the three built-in references
  telltale run --subject medik8s --binary ./manager   # check your own build
  telltale init --install rendered.yaml --binary ./manager --apply sample.yaml && telltale sweep workload.yaml
  telltale list                                       # what is checked`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newRunCommand(),
		newListCommand(),
		newSelftestCommand(),
		newInitCommand(),
		newSweepCommand(),
		newJudgeCommand(),
		newPinCommand(),
		newAcceptCommand(),
		newSweepDefectsCommand(),
		newDoctorCommand(),
		newMergeCommand(),
		newAuditCommand(),
		newVersionCommand(),
		newWorkerCommand(),
		newReferenceCommand(),
	)

	err := root.ExecuteContext(engine.Interruptible())
	if err == nil {
		return
	}
	ending, hasStatus := errors.AsType[*exit](err)
	if !hasStatus { // a bad flag or file
		ending = &exit{status: report.ExitUsage, err: err}
	}
	if ending.err != nil {
		fmt.Fprintln(os.Stderr, "telltale:", printable.Text(ending.err.Error()))
	}
	os.Exit(ending.status)
}

// exit is how a command ends with a given status.
type exit struct {
	status int
	err    error // printed, unless it is nil
}

func (e *exit) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

// exitWith is what a command returns to end with that status, after printing err if it is not nil.
func exitWith(status int, err error) error { return &exit{status: status, err: err} }
