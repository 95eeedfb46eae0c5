package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/command/rejections"
	"github.com/telltale/telltale/internal/report"
)

func newAuditCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "audit FILE...",
		Short: "Say which watches an audit log shows as rejected, and why",
		Long: `Audit reads the audit logs of any cluster or their exports, plain or gzip, and says which watches were rejected, why, for
which resources and clients, and from when to when. It takes the reason from a watch-reject-reason annotation with any prefix,
or from a stock server's message. A request counts once. Damaged lines are reported and passed over. - is standard input.

Exit status: 0 the logs were read; 2 a file cannot be read, or holds no audit entry that can be judged; 130 interrupted.`,
		Example: `  telltale audit audit.log audit-*.log.gz
  telltale audit --json audit.log | jq .reasons
  ssh control-plane cat /var/log/kubernetes/audit.log | telltale audit -`,
		Args: needsArgument("the audit logs to read, or - for standard input"),
		RunE: func(command *cobra.Command, files []string) error {
			// A read from a pipe cannot be cancelled, and there is nothing to clean up.
			defer context.AfterFunc(command.Context(), func() { os.Exit(report.ExitInterrupted) })()
			// Most of the heap is fixed tables. By default, garbage could grow as large again.
			debug.SetGCPercent(20)

			summary, err := rejections.Files(context.WithoutCancel(command.Context()), files, command.InOrStdin())
			if err != nil {
				return err
			}
			for _, warning := range summary.Warnings() {
				command.PrintErrln("telltale:", warning)
			}
			if asJSON {
				return summary.WriteJSON(command.OutOrStdout())
			}
			return summary.WriteTable(command.OutOrStdout())
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON in place of a table")
	return command
}
