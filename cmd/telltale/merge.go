package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/report"
)

func newMergeCommand() *cobra.Command {
	var out string
	var failOnPartial bool
	command := &cobra.Command{
		Use:   "merge DIR... --out DIR",
		Short: "Join the reports of shards, versions and planes into one",
		Long: `Merge joins the output folders of a run's shards, and of runs on different Kubernetes versions and planes, into one
output folder with one verdict.

Exit status: 2 if a shard is missing or doubled, shards are of different selections, or a report cannot be read;
otherwise as for run.`,
		Example: `  telltale run --shard 1/2 --out shards/1
  telltale run --shard 2/2 --out shards/2
  telltale merge shards/* --out merged`,
		Args: needsArgument("the output folders to merge"),
		RunE: reporting(func(_ context.Context, dirs []string, stdout io.Writer) (int, error) {
			if err := report.RefuseOverwriting(dirs, out); err != nil {
				return report.ExitUsage, err
			}
			return publish(stdout, out, report.MergeCommand, func(dir string) (*report.Report, error) {
				merged, err := report.Merge(dirs, dir)
				if err == nil {
					merged.FailOnPartial = merged.FailOnPartial || failOnPartial
				}
				return merged, err
			})
		}),
	}
	command.Flags().StringVar(&out, "out", "", "write the joined reports and evidence into this `folder`")
	command.Flags().BoolVar(&failOnPartial, "fail-on-partial", false, "exit with 1 if the verdict is partial")
	_ = command.MarkFlagRequired("out")
	_ = command.MarkFlagDirname("out")
	return command
}

// publish writes and shows a report that is made without a run, and returns its exit status. compose gets the folder for the
// results, and must change nothing there if it fails.
func publish(stdout io.Writer, out string, command report.Command, compose func(dir string) (*report.Report, error)) (int, error) {
	folder, err := report.Claim(out, command)
	if err != nil {
		return report.ExitUsage, err
	}
	defer folder.Release()
	r, err := compose(folder.Path)
	if err != nil {
		return report.ExitUsage, err
	}
	err = report.Write(folder.Path, r)
	report.NewConsole(stdout, len(r.Results)).Replay(r, folder.Path)
	return r.ExitStatus, errors.Join(err, report.GitHub(stdout, r))
}

// needsArgument refuses a command line with no argument, and says what is missing.
func needsArgument(what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name " + what + ": " + command.UseLine())
		}
		return nil
	}
}
