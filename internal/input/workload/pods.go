package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/telltale/telltale/internal/match"
)

// Pod says how the pods with a name behave. Nothing runs in them.
type Pod struct {
	// Name is a pattern, in which * stands for anything. The default matches all pods.
	Name string `yaml:"name,omitempty"`
	// ExitCode is the status with which it ends.
	ExitCode *int `yaml:"exitCode,omitempty"`
	// After is how long it runs: up to 2h, or never.
	After string `yaml:"after,omitempty"`
	// Exec has the answers to commands that are run in it.
	Exec []Exec `yaml:"exec,omitempty"`
}

// Exec is the answer to the commands that match a pattern, their words joined by spaces.
type Exec struct {
	// Command is a pattern with *, for the words joined by spaces. The default matches all commands.
	Command string `yaml:"command,omitempty"`
	// Stdout is what the command prints.
	Stdout string `yaml:"stdout,omitempty"`
	// Stderr is what it prints as errors.
	Stderr string `yaml:"stderr,omitempty"`
	// ExitCode is its exit status.
	ExitCode int `yaml:"exitCode,omitempty"`
}

// Never is the After of a pod that runs until it is deleted.
const Never = "never"

// usualRun is how long a pod runs that is to end.
const usualRun = time.Second

// Pods are the pods of a workload file. For each setting, the first entry that matches and has that setting applies.
type Pods []Pod

func matches(pattern, text string) bool {
	return pattern == "" || match.Glob(match.StarsOnly(pattern), text)
}

// Ending says whether a pod ends, when and how. task says whether it ends by default.
func (all Pods) Ending(name string, task bool) (ends bool, after time.Duration, exitCode int) {
	i := slices.IndexFunc(all, func(p Pod) bool { return matches(p.Name, name) && (p.ExitCode != nil || p.After != "") })
	if i < 0 {
		return task, usualRun, 0
	}
	after, _ = time.ParseDuration(cmp.Or(all[i].After, usualRun.String())) // Parse has checked it
	return all[i].After != Never, after, ptr.Deref(all[i].ExitCode, 0)
}

// Answer returns what a command gives in a pod: by default, success and no output.
func (all Pods) Answer(name string, command []string) Exec {
	for _, p := range all {
		for _, e := range p.Exec {
			if matches(p.Name, name) && matches(e.Command, strings.Join(command, " ")) {
				return e
			}
		}
	}
	return Exec{}
}

func (r Reader) pods() error {
	for i, p := range r.Pods {
		if after, err := time.ParseDuration(cmp.Or(p.After, "0s")); p.After != Never && (err != nil || after < 0 || after > maxWithin) {
			return r.Errorf(at("pods", fmt.Sprint(i), "after"), "after must be %s or a time of up to %.0fh, such as 2s, not %q", Never, maxWithin.Hours(), p.After)
		}
		codes := []int{ptr.Deref(p.ExitCode, 0)}
		for _, e := range p.Exec {
			codes = append(codes, e.ExitCode)
		}
		if slices.Min(codes) < 0 || slices.Max(codes) > 255 {
			return r.Errorf(at("pods", fmt.Sprint(i)), "an exitCode must be from 0 to 255")
		}
	}
	return nil
}
