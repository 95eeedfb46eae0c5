package main

import (
	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/command/initialize"
)

func newInitCommand() *cobra.Command {
	var o initialize.Options
	command := &cobra.Command{
		Use:   "init",
		Short: "Write the files with which to sweep an operator",
		Long: `Init reads an operator's installation and a sample, and writes subject.yaml and workload.yaml for telltale sweep.
It looks for what no flag gives in the project in the working directory, such as config/default, config/samples and cmd/main.go,
and says what it chose. It warns of what is likely to stop the sweep. It starts no operator and overwrites nothing.

Exit status: 0 both are written; 2 neither is.`,
		Example: `  telltale init && telltale sweep workload.yaml
  telltale init --install charts/shop --values test-values.yaml --image example.com/shop:v1 --apply sample.yaml
  telltale init --install bundle --binary ./manager`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return initialize.Run(command.Context(), o, command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	installFlags(command, &o.Install, &o.Values, "that installs the operator")
	flags.StringVar(&o.Namespace, "namespace", "", "install a chart, a bundle or a package into the namespace of this `name`")
	flags.StringVar(&o.Binary, "binary", "", "the `path` of the operator's program, or of a folder of programs named like their containers")
	imageFlag(command, &o.Image, "the operator")
	flags.StringArrayVar(&o.Apply, "apply", nil, "a `file` of objects for the operator to act on (repeatable)")
	flags.StringArrayVar(&o.Given, "given", nil, "a `file` of objects that must be there beforehand (repeatable)")
	flags.StringVar(&o.Dir, "dir", ".", "write into this `folder`")
	_ = command.MarkFlagDirname("dir")
	return command
}

// installFlags adds the flags that name an installation.
func installFlags(command *cobra.Command, paths, values *[]string, purpose string) {
	command.Flags().StringArrayVar(paths, "install", nil,
		"the `path` of a manifest, chart, kustomize folder, OLM bundle or Crossplane package "+purpose+"; - is standard input (repeatable)")
	command.Flags().StringArrayVar(values, "values", nil, "a `file` of values for the chart (repeatable)")
}
