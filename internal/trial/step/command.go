package step

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/process/environment"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/env"
)

const (
	// usualCommandTime is how long a command may take, unless its step says otherwise.
	usualCommandTime = 30 * time.Second
	// maxCommandOutput is how many bytes a command may write.
	maxCommandOutput = 1 << 20
)

// Command runs a program, whose KUBECONFIG leads to the plane as an administrator, and expects its exit status.
type Command struct {
	// Line is a line for sh, or a list of a program and its arguments.
	Line CommandLine `yaml:"run"`
	// ExitCode is the expected exit status.
	ExitCode int `yaml:"exitCode,omitempty"`
	// Within is how long it may take.
	Within scenario.Time `yaml:"within,omitempty"`
	// As, if set, keeps what it writes under this name, without the white space around it.
	As string `yaml:"as,omitempty"`
	// PassEnv names variables of telltale's own environment that it is to have.
	PassEnv []string `yaml:"passEnv,omitempty"`

	// Dir is the folder of the scenario, in which it runs.
	Dir string `yaml:"-"`
}

// CommandLine is either a text for the shell, or arguments.
type CommandLine struct {
	Shell string
	Args  []string
}

// UnmarshalYAML takes either form.
func (l *CommandLine) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&l.Shell)
	}
	return node.Decode(&l.Args)
}

func (l CommandLine) String() string { return cmp.Or(oneLine(l.Shell), printable.Command(l.Args)) }

func (s *Command) load(here scenario.Place) (err error) {
	if s.Line.Shell == "" && len(s.Line.Args) == 0 {
		return here.At("run").Errorf("run needs a command")
	}
	s.Dir, err = filepath.Abs(here.Path("."))
	return err
}

// Check implements Step.
func (s *Command) Check(c *scenario.Checker) error {
	c.CanFail, c.Patience = true, c.Patience+usualCommandTime
	if s.ExitCode < 0 || s.ExitCode > math.MaxUint8 {
		return c.At("exitCode").Errorf("exitCode must be from 0 to 255, not %d", s.ExitCode)
	}
	err := cmp.Or(c.Allow("within", s.Within), c.CheckReferences("run", s.Line.Shell+strings.Join(s.Line.Args, " ")))
	if err != nil || s.As == "" {
		return err
	}
	return c.Keep(s.As)
}

// Run implements Step.
func (s *Command) Run(ctx context.Context, e *env.Env) error {
	if err := e.Begin(ctx, "run"); err != nil {
		return err
	}
	e.Logf("step %d: run %s", e.Script.StepNumber, s.Line)
	process, err := s.start(e)
	if err != nil {
		return fmt.Errorf("starting %s: %w", s.Line, err)
	}
	defer process.Kill()
	defer e.SkipAtMost(0)()
	limit := e.Timing.Scale(s.Within.Or(usualCommandTime))
	ended, err := e.Await(ctx, limit, func(*record.Record) bool { return process.Ended() })
	want := fmt.Sprintf("within %s, %s exits with status %d", limit, s.Line, s.ExitCode)
	switch {
	case err != nil:
		return err
	case !ended:
		return Unmet{Want: want, Got: "it was still running" + process.Output.DescribeTail()}
	}
	switch exit := process.Exit(); {
	case exit.StartError != "" || exit.Flooded > 0:
		return fmt.Errorf("%s %s", s.Line, process.ExitSummary())
	case exit.Signal != 0 || exit.Code != s.ExitCode:
		return Unmet{Want: want, Got: "it " + process.ExitSummary()}
	}
	if s.As != "" {
		e.Script.Kept[s.As] = strings.TrimSpace(process.Output.String())
	}
	return nil
}

// start starts the program with a home of its own, and with few of telltale's variables.
func (s *Command) start(e *env.Env) (*supervise.Process, error) {
	home, err := os.MkdirTemp(e.Subject.Dir, "command-")
	if err != nil {
		return nil, err
	}
	config, err := e.Servers.CommandConfig()
	if err != nil {
		return nil, err
	}
	kubeconfig := filepath.Join(home, "kubeconfig")
	if err := plane.WriteKubeconfig(config, kubeconfig); err != nil {
		return nil, err
	}
	variables, err := environment.ForUserProgram(home, home, s.PassEnv)
	if err != nil {
		return nil, err
	}
	for _, name := range s.PassEnv {
		e.Secrets.Passed(name, os.Getenv(name))
	}
	variables = append(variables, "KUBECONFIG="+kubeconfig)
	for name, url := range e.Servers.Variables.Services {
		variables = append(variables, name+"="+url)
	}
	args, keptVariables := s.Line.expand(e.Script.Kept)
	return supervise.Start(home, supervise.Command{Args: args, Env: append(variables, keptVariables...), Dir: s.Dir, Limit: maxCommandOutput})
}

// expand puts in the kept values. The shell gets them as variables, so that a value is never read as a command.
func (l CommandLine) expand(kept scenario.Kept) (args, variables []string) {
	if l.Shell == "" {
		for _, arg := range l.Args {
			args = append(args, kept.Expand(arg))
		}
		return args, nil
	}
	references := scenario.Kept{}
	for name := range kept {
		references[name], variables = "${KEPT_"+name+"}", append(variables, "KEPT_"+name+"="+kept.Text(name))
	}
	return []string{"sh", "-c", references.Expand(l.Shell)}, variables
}
