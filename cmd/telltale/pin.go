package main

import (
	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/command/pin"
)

func newPinCommand() *cobra.Command {
	var o pin.Options
	command := &cobra.Command{
		Use:   "pin DIR FINDING",
		Short: "Make a sweep's finding into a regression test",
		Long: `Pin prints the trial that showed a finding as a scenario: the same steps, judged by the rule that was broken. The scenario
fails for as long as the finding stands, and passes once it is fixed. It accepts the trial's other findings, and those
that the workload accepts.

DIR is the output folder of the sweep. The scenario names the workload's files by absolute paths: for one that is to be
committed, give --dir.

Exit status: 2 if there is no such sweep or finding, or if the workload cannot be read.`,
		Example: `  telltale pin telltale-out tells.create.get-secrets --dir test > test/secret-refused.yaml
  telltale run --scenario test/secret-refused.yaml --binary ./manager`,
		Args: cobra.MatchAll(needsArgument("the output folder of a sweep, and the id of a finding"), cobra.ExactArgs(2)),
		RunE: func(command *cobra.Command, args []string) error {
			o.Sweep, o.Finding = args[0], args[1]
			return pin.Print(o, command.OutOrStdout())
		},
	}
	command.Flags().StringVar(&o.Dir, "dir", "", "make paths relative to this `folder`, in which the scenario is to be saved")
	command.Flags().StringVar(&o.Workload, "workload", "", "the sweep's workload `file`, if it has moved or the sweep ran elsewhere")
	_ = command.MarkFlagDirname("dir")
	return command
}
