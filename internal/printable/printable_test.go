package printable

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"plain, naïve, 日本語 <b>":    "plain, naïve, 日本語 <b>",
		"\x1b[31mred\a":            `\x1b[31mred\a`,
		"a\r\nb\tc":                `a\r\nb c`,
		"\xff\xc3(":                `\xff\xc3(`,
		"\u009b2J \u202eup\u2028":  `\u009b2J \u202eup\u2028`,
		"::error::x":               `\::error::x`,
		" \u00a0::stop-commands::": " \u00a0\\::stop-commands::",
		"dial [::1]:443":           "dial [::1]:443",
		"a ##[error]b ###[group]":  `a ##\[error]b ###\[group]`,
	} {
		if got := Line(in); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
		if again := Line(want); again != want {
			t.Errorf("Line(%q) changes printable text to %q", want, again)
		}
	}
}

func TestTextGuardsEveryLine(t *testing.T) {
	if got, want := Text("a\r\n::error::b\n"), "a\n\\::error::b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	const text = "aé日😀z"
	for limit := range len(text) {
		got, cut := strings.CutSuffix(Cut(text, limit), "…")
		if !cut || !utf8.ValidString(got) || len(got) > limit || len(got) < limit-3 || !strings.HasPrefix(text, got) {
			t.Errorf("Cut(%q, %d) = %q", text, limit, Cut(text, limit))
		}
	}
	if got := Cut(text, len(text)); got != text {
		t.Errorf("text that fits became %q", got)
	}
}

func TestCommandIsReadBackByAShell(t *testing.T) {
	args := []string{"plain/x=1", "", "two words", "it's", "infra-errors/*", "$HOME", "`x`;|&", "~", "a\nb", "\x1b[0m'\\", "\xff", "##[error]", "::x"}
	line := Command(append([]string{"printf", `%s\0`}, args...))
	if Line(line) != line {
		t.Errorf("%q is not printable", line)
	}
	out, err := exec.Command("bash", "-c", line).Output()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); !slices.Equal(got, args) {
		t.Errorf("the shell read %s as %q", line, got)
	}
}

func TestNoCISystemFindsACommand(t *testing.T) {
	const text = "a ##vso[task.complete] ##teamcity[buildStatus] ##[error]"
	g := NewWithT(t)
	g.Expect(Line(text)).To(Equal(`a ##vso\[task.complete] ##teamcity\[buildStatus] ##\[error]`))
	g.Expect(Command([]string{text})).NotTo(ContainSubstring("["))
	g.Expect(WithoutCommands(JSON(text))).To(And(MatchJSON([]byte(JSON(text))), Not(ContainSubstring("["))))
}
