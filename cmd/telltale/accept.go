package main

import (
	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/command/accept"
)

func newAcceptCommand() *cobra.Command {
	var o accept.Options
	command := &cobra.Command{
		Use:   "accept DIR [FINDING]... --why TEXT",
		Short: "Write a sweep's findings into its workload, so that they fail no later sweep",
		Long: `Accept adds findings to the key accepted of the workload file, each with the reason. With no FINDING, it adds all new
findings. The rest of the file stays as it is, with its comments.

DIR is the output folder of a sweep or of a merge. Its reports are not changed.

Exit status: 2 if there is no such sweep or finding, or if the workload cannot be read or written.`,
		Example: `  telltale accept telltale-out tells.create.get-secrets --why 'the error is only logged for now'
  telltale accept telltale-out --why 'found before telltale was added to CI'`,
		Args: needsArgument("the output folder of a sweep"),
		RunE: func(command *cobra.Command, args []string) error {
			o.Sweep, o.Findings = args[0], args[1:]
			return accept.Run(o, command.OutOrStdout())
		},
	}
	command.Flags().StringVar(&o.Why, "why", "", "the `reason` to write beside each finding")
	command.Flags().StringVar(&o.Workload, "workload", "", "the sweep's workload `file`, if it has moved or the sweep ran elsewhere")
	_ = command.MarkFlagRequired("why")
	return command
}
