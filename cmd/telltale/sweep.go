package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/command/selftest"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/sweep"
)

func newSweepCommand() *cobra.Command {
	var o sweep.Options
	command := &cobra.Command{
		Use:   "sweep WORKLOAD",
		Short: "Find the silent failures of any controller",
		Long: `Sweep runs a workload with no fault, to learn which calls the controller makes, and then once for each call and
fault. The controller must not crash, lie, churn or leak a secret, and must tell, recover and back off. A finding is
confirmed by a replay, unless its record is proof enough. On Linux, the idle time of a controller in Go is skipped.

Exit status: 0 no new finding; 1 a finding that is neither accepted nor old; 2 bad flag or file, or nothing selected;
3 a clean run did not work, the machine or a plane left a trial without a result, or the budget had room for no trial;
130 interrupted.`,
		Example: `  telltale sweep workload.yaml
  telltale sweep workload.yaml --binary ./manager --budget 5m
  telltale sweep workload.yaml --binary ./manager --resume
  telltale sweep workload.yaml --binary ./manager --base ./manager-of-main
  telltale sweep workload.yaml --focus 'delete.*' --focus '*.killed'
  telltale sweep workload.yaml --focus create.create-configmaps.refused --keep`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: reporting(func(ctx context.Context, args []string, stdout io.Writer) (int, error) {
			o.Workload = args[0]
			if err := engine.SavePiped(o.Install, o.Values); err != nil {
				return report.ExitUsage, err
			}
			engine.CollectSooner()
			return sweep.Run(ctx, conformance.Catalog(catalog.Suites()), o, stdout)
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Binary, "binary", "", "the `path` of the subject's program, its ${BINARY}; with a manifest, also a folder of programs")
	imageFlag(command, &o.Image, "the subject")
	installFlags(command, &o.Install, &o.Values, "in place of the subject file's installation")
	flags.StringVar(&o.Base, "base", "", "the `path` of an earlier build, as for --binary or --image; a finding that it has too is old, and fails nothing")
	flags.StringArrayVar(&o.Focus, "focus", nil, "only the trials, of either level, whose name matches this `glob` (repeatable)")
	flags.BoolVar(&o.Keep, "keep", false, "with --focus, stop at the worst finding, and leave its plane and the subject up until Ctrl-C")
	flags.StringVar((*string)(&o.Level), "level", string(stage.Core), "core, or strict to add what careful maintainers may dispute")
	complete(command, "level", string(stage.Core), string(stage.Strict))
	flags.DurationVar(&o.Budget, "budget", 0, "stop after this `time`, with the verdict partial if trials are left")
	flags.BoolVar(&o.Resume, "resume", false, "go on with the sweep in --out, which was interrupted, killed or out of budget")
	flags.BoolVar(&o.RealTime, "real-time", false, "wait in real time, and skip none of the subject's idle time")
	flags.StringVar(&o.Shard, "shard", "", "run part `I/N` of the trials; telltale merge joins the parts")
	flags.BoolVar(&o.FailOnPartial, "fail-on-partial", false, "exit with 1 if the verdict is partial")
	flags.StringVar(&o.Defect, "defect", "", "run a reference with the deliberate bug of this `name`")
	_ = flags.MarkHidden("defect")
	sweepFlags(command, &o)
	return command
}

func newJudgeCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   "judge DIR",
		Short: "Judge a saved sweep again",
		Long: `Judge applies the rules to the records in a sweep's output folder, and writes the reports again. It starts nothing,
and needs none of the subject's files.

Exit status: 2 if the folder has no records, or one is damaged or of a newer format; otherwise as for sweep.`,
		Example: `  telltale judge telltale-out
  telltale judge downloaded-artifact --out judged`,
		Args: cobra.MatchAll(needsArgument("the output folder of a sweep"), cobra.MaximumNArgs(1)),
		RunE: reporting(func(_ context.Context, args []string, stdout io.Writer) (int, error) {
			return publish(stdout, cmp.Or(out, args[0]), report.SweepCommand, func(dir string) (*report.Report, error) {
				return sweep.Judge(args[0], dir)
			})
		}),
	}
	command.Flags().StringVar(&out, "out", "", "copy the records and evidence into this `folder`, and write the reports there (default DIR)")
	_ = command.MarkFlagDirname("out")
	return command
}

// newSweepDefectsCommand proves that each rule can be broken. It needs a checkout, so it is not for users.
func newSweepDefectsCommand() *cobra.Command {
	var o sweep.Options
	var whole bool
	command := &cobra.Command{
		Use: "sweep-defects LIST [DEFECT]...", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: reporting(func(ctx context.Context, args []string, stdout io.Writer) (int, error) {
			return selftest.Sweeps(ctx, catalog.Suites(), o, args[0], args[1:], whole, stdout)
		}),
	}
	command.Flags().BoolVar(&whole, "whole", false, "run each defect's whole plan, and not just the trials that the list names")
	sweepFlags(command, &o)
	return command
}

func sweepFlags(command *cobra.Command, o *sweep.Options) {
	commonFlags(command, &o.Common, 1)
	o.Procs = sweep.DefaultProcs()
	procs := command.Flags().Lookup("procs")
	procs.DefValue, procs.Usage = "0", "run up to `N` trials at once, each on a plane of its own; by default as many as the cores and the memory allow"
	command.PreRun = func(*cobra.Command, []string) { o.ProcsIsDefault = !procs.Changed }
}
