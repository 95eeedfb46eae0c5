package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/telltale/telltale/fixtures/reference/infrastructure"
	"github.com/telltale/telltale/fixtures/reference/nodemaintenance"
)

// newReferenceCommand runs a reference controller. The presets reference-* start it, as they would anybody's binary.
func newReferenceCommand() *cobra.Command {
	command := &cobra.Command{Use: "reference", Hidden: true}
	for suite, run := range map[string]func(context.Context, []string) error{
		"node-maintenance": nodemaintenance.Main,
		"infra-errors":     infrastructure.Main,
	} {
		command.AddCommand(&cobra.Command{
			Use: suite, DisableFlagParsing: true,
			RunE: func(command *cobra.Command, args []string) error {
				if err := run(command.Context(), args); err != nil {
					return exitWith(1, err)
				}
				return nil
			},
		})
	}
	return command
}
