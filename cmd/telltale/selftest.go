package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/command/selftest"
)

func newSelftestCommand() *cobra.Command {
	var o selftest.Options
	command := &cobra.Command{
		Use:   "selftest",
		Short: "Prove that every requirement can fail, and raises no false alarm",
		Long: `Selftest runs each requirement against references with a deliberate defect, which it must fail, and against the
sound references and their correct variants, which it must pass. An error or a crash is no catch. It writes selftest.json.`,
		Example: `  telltale selftest
  telltale selftest --focus infra-errors/bad-password`,
		Args: cobra.NoArgs,
		RunE: reporting(func(ctx context.Context, _ []string, stdout io.Writer) (int, error) {
			return selftest.Run(ctx, catalog.Suites(), o, stdout)
		}),
	}
	suiteFlags(command, &o.Suites, &o.Focus)
	command.Flags().BoolVar(&o.DefectsOnly, "defects-only", false, "leave out the sound references and their variants")
	commonFlags(command, &o.Common, selftest.Factor)
	return command
}
