package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/ptr"
)

// Pod says how the pods with a name behave. Nothing runs in them.
type Pod struct {
	// Name is a pattern, in which * stands for anything. An empty one takes all.
	Name     string `yaml:"name,omitempty"`
	ExitCode *int   `yaml:"exitCode,omitempty"`
	// After is how long it runs, or Never.
	After string `yaml:"after,omitempty"`
	Exec  []Exec `yaml:"exec,omitempty"`
}

// Exec is the answer to the commands that match a pattern, their words joined by spaces.
type Exec struct {
	Command  string `yaml:"command,omitempty"`
	Stdout   string `yaml:"stdout,omitempty"`
	Stderr   string `yaml:"stderr,omitempty"`
	ExitCode int    `yaml:"exitCode,omitempty"`
}

// Never is the After of a pod that runs until it is deleted.
const Never = "never"

// usualRun is how long a pod runs that is to end.
const usualRun = time.Second

// Pods are a workload's. For each question, the first that matches and has an answer gives it.
type Pods []Pod

func matches(pattern, text string) bool {
	return pattern == "" || regexp.MustCompile(`(?s)^`+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+`$`).MatchString(text)
}

// Ending says whether a pod ends, when and how. task is whether it does if the workload says nothing.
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
		if after, err := time.ParseDuration(cmp.Or(p.After, "0s")); p.After != Never && (err != nil || after < 0 || after > maxTell) {
			return r.Errorf(at("pods", fmt.Sprint(i), "after"), "after must be %s or a time of up to %.0fs, such as 2s, not %q", Never, maxTell.Seconds(), p.After)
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
