package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/command/run"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

func newRunCommand() *cobra.Command {
	var o run.Options
	command := &cobra.Command{
		Use:   "run",
		Short: "Check subjects against their requirements",
		Long: `Run causes each requirement's fault for real and checks what the subject says about it. With no flags it checks
the three built-in references at level core.

With --scenario it checks requirements of your own, or those that telltale pin has printed. Each is a list of steps that
apply objects, inject faults and assert what follows. One that names rules is also judged by those rules of the sweep,
against runs with no fault.

Exit status: 0 all as expected; 1 a requirement failed; 2 bad flag or file, or nothing selected;
3 the plane, a subject or a fault could not be set up; 130 interrupted.`,
		Example: `  telltale run
  telltale run --subject gardener-openstack --binary ./extension
  telltale run --subject my-operator.yaml --level strict
  telltale run --scenario scenarios/*.yaml --binary ./manager --install rendered.yaml
  telltale run --subject kubernetes --kubernetes 1.35
  telltale run --focus 'node-maintenance/missing-node-*' --keep
  telltale run --plane existing --kubeconfig ./kubeconfig --subject medik8s`,
		Args: func(command *cobra.Command, args []string) error {
			if len(o.Scenarios) > 0 { // a shell makes a pattern into several words
				return nil
			}
			return cobra.NoArgs(command, args)
		},
		RunE: reporting(func(ctx context.Context, args []string, stdout io.Writer) (int, error) {
			o.Scenarios = append(o.Scenarios, args...)
			if err := engine.SavePiped(o.Install, o.Values); err != nil {
				return report.ExitUsage, err
			}
			return run.Run(ctx, catalog.Suites(), o, stdout)
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	suiteFlags(command, &o.Suites, &o.Focus)
	flags.StringArrayVar(&o.Subjects, "subject", nil, "check this `preset or file` in place of its suite's reference (repeatable)")
	flags.StringVar(&o.Binary, "binary", "", "the `path` of the one subject's program, its ${BINARY}")
	imageFlag(command, &o.Image, "a scenario's subject")
	flags.StringArrayVar(&o.Scenarios, "scenario", nil, "check the requirements in this `file`, and in any that follow, in place of the suites")
	installFlags(command, &o.Install, &o.Values, "for a scenario's subject")
	flags.StringVar(&o.Defect, "defect", "", "run a scenario's reference with the deliberate bug of this `name`")
	_ = flags.MarkHidden("defect")
	flags.StringVar((*string)(&o.Level), "level", string(stage.Core), "core, or strict for both levels")
	flags.StringVar((*string)(&o.Plane), "plane", string(plane.Envtest), "envtest, kind or existing")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "the existing cluster's kubeconfig `file`")
	flags.StringVar(&o.AuditLog, "audit-log", "", "the existing cluster's audit log `file`, if it can be read from here")
	flags.StringVar(&o.KindImage, "kind-image", "", "kind's node `image`, in place of its default")
	flags.StringVar(&o.Shard, "shard", "", "run part `I/N` of the selection; telltale merge joins the parts")
	flags.Uint64Var(&o.Shuffle, "shuffle", 0, "run in the random order that this `seed` gives")
	flags.BoolVar(&o.Keep, "keep", false, "leave a failed plane up until Ctrl-C, and print its kubeconfig")
	flags.BoolVar(&o.FailOnPartial, "fail-on-partial", false, "exit with 1 if the verdict is partial")
	commonFlags(command, &o.Common, 1)

	complete(command, "level", string(stage.Core), string(stage.Strict))
	complete(command, "plane", string(plane.Envtest), string(plane.KindNode), string(plane.Existing))
	_ = command.RegisterFlagCompletionFunc("subject", cobra.FixedCompletions(fixtures.Presets(), cobra.ShellCompDirectiveDefault))
	return command
}

// imageFlag adds the flag that takes the place of --binary.
func imageFlag(command *cobra.Command, ref *string, whose string) {
	command.Flags().StringVar(ref, "image", "", "run "+whose+" from the image `REF`: a registry's reference, an OCI layout's folder or a docker save file")
}

// suiteFlags adds the flags that narrow what is checked.
func suiteFlags(command *cobra.Command, suites, focus *[]string) {
	command.Flags().StringArrayVar(suites, "suite", nil, "only the suite or scenario of this `name` (repeatable)")
	command.Flags().StringArrayVar(focus, "focus", nil, "only the requirements, of either level, whose id matches this `glob` (repeatable)")
	var names, ids []string
	for _, suite := range catalog.Suites() {
		names = append(names, suite.Name)
		for _, c := range suite.Cases(nil) {
			ids = append(ids, c.ID())
		}
	}
	complete(command, "suite", names...)
	complete(command, "focus", ids...)
}

// commonFlags adds the flags of every command that starts planes.
func commonFlags(command *cobra.Command, o *engine.Common, factor float64) {
	sourceFlags(command, &o.Source)
	flags := command.Flags()
	flags.IntVar(&o.Procs, "procs", engine.DefaultProcs(), "run up to `N` workers at once, each with a plane of its own")
	flags.Float64Var(&o.Factor, "timeout-factor", factor, "multiply timeouts and quiet windows by `X`")
	flags.StringVar(&o.Out, "out", "telltale-out", "write reports and evidence into this `folder`")
	_ = command.MarkFlagDirname("out")
}

// sourceFlags adds the flags that say where binaries come from.
func sourceFlags(command *cobra.Command, source *binaries.Source) {
	flags := command.Flags()
	flags.StringVar(&source.Assets, "assets", "", "take etcd and the stock kube-apiserver from this `folder` (default $KUBEBUILDER_ASSETS)")
	flags.StringVar(&source.Version, "kubernetes", "", "the Kubernetes `version` to download or build (default "+binaries.DefaultVersion+")")
	flags.BoolVar(&source.Offline, "offline", false, "build missing binaries without trying to download them, and fetch no image from another machine (or set TELLTALE_OFFLINE=1)")
	_ = command.MarkFlagDirname("assets")
	complete(command, "kubernetes", binaries.Minors()...)
}

func complete(command *cobra.Command, flag string, values ...string) {
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: engine.WorkerCommand, Hidden: true, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return engine.Work(catalog.Build) },
	}
}
