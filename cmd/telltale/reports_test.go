package main

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/telltale/telltale/internal/report"
)

// inProcess runs one command, and returns the exit status that main would give it.
func inProcess(t *testing.T, command *cobra.Command, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Setenv("GITHUB_ACTIONS", "")
	var out, complaints bytes.Buffer
	command.SilenceUsage, command.SilenceErrors = true, true
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetErr(&complaints)
	command.SetArgs(append([]string{}, args...))
	err := command.ExecuteContext(t.Context())
	if ending, ok := errors.AsType[*exit](err); ok {
		status, err = ending.status, ending.err
	} else if err != nil {
		status = report.ExitUsage
	}
	if err != nil {
		complaints.WriteString(err.Error())
	}
	return status, out.String(), complaints.String()
}

func TestMergeCommandExitsAsItsReportSays(t *testing.T) {
	g := NewWithT(t)
	shard := func(index int, outcome report.Outcome) string {
		dir := t.TempDir()
		g.Expect(report.Write(dir, &report.Report{
			Shard: &report.Shard{Index: index, Count: 2}, Results: []report.Result{{ID: "a/" + string(outcome), Outcome: outcome}},
		})).To(Succeed())
		return dir
	}
	first := shard(1, report.Passed)
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{first, shard(2, report.Skipped)}, 0, "partial: 1 skipped, 1 passed"},
		{[]string{first, shard(2, report.Skipped), "--fail-on-partial"}, 1, "--fail-on-partial is set"},
		{[]string{first, shard(2, report.Failed)}, 1, "FAIL a/failed"},
		{[]string{first, shard(2, report.Error)}, 3, "ERROR a/error"},
		{[]string{first}, 2, "missing shard 2/2"},
		{nil, 2, "name the output folders"},
	} {
		out := filepath.Join(t.TempDir(), "out")
		status, stdout, stderr := inProcess(t, newMergeCommand(), "", append(c.args, "--out", out)...)
		g.Expect(status).To(Equal(c.status))
		g.Expect(stdout + stderr).To(ContainSubstring(c.says))
		if status != report.ExitUsage {
			g.Expect(report.Read(out)).To(HaveField("ExitStatus", status))
		}
	}
}

func TestAuditCommandKeepsWarningsOutOfItsJSON(t *testing.T) {
	g := NewWithT(t)
	const log = "{\"half\n" + `{"auditID":"1","verb":"watch","responseStatus":{"code":429}}`
	status, stdout, stderr := inProcess(t, newAuditCommand(), log, "--json", "-")
	g.Expect(status).To(BeZero())
	g.Expect(stdout).To(And(HavePrefix("{"), ContainSubstring(`"rejected": 1`)))
	g.Expect(stderr).To(Equal("telltale: stdin:1: not one complete JSON object: it is half-written, and the whole entries in it or after it were read\n"))

	status, stdout, _ = inProcess(t, newAuditCommand(), "no log", "-")
	g.Expect(status).To(Equal(report.ExitUsage))
	g.Expect(stdout).To(BeEmpty())
}
