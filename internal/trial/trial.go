// Package trial runs trials. A sweep's trial, a scenario's requirement and a pinned finding are each one: a list of steps, with any
// number of faults, and the rules by which its record is judged.
package trial

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/input/otherspec"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
	"github.com/telltale/telltale/internal/trial/step"
)

// Trial is a list of steps with a name.
type Trial struct {
	// Name follows the name of the workload or the scenario, and a slash, in the id.
	Name     string
	Sentence string
	Steps    step.List
	// Rules are those that its record must not break. With none, only its own steps can fail it.
	Rules []string `json:",omitempty"`
	// Usual is what the subject says with no fault too, besides what its clean runs show, if it has any.
	Usual []string `json:",omitempty"`
	// Cost is about how long it takes if all is well.
	Cost time.Duration
}

// Clean reports whether it has no fault.
func (t Trial) Clean() bool { return len(t.Steps.Faults()) == 0 }

// Job is all that a worker needs to run a trial.
type Job struct {
	Trial Trial
	// Workload has the setting and, as Apply, the objects that the subject is to act on.
	Workload *workload.File
	// Baseline has only the terms until the clean runs have ended.
	Baseline *analysis.Baseline
	// DigestKey makes the digests of Secrets' values the same in all records that are compared, and useless without it. It is not saved.
	DigestKey string

	// Out and Record are, in a sweep, the output folder and the name under which the record is saved there. The sweep judges it later.
	Out, Record string
	// Patient has a run in real time wait out the usual frameworks' retries, as a replay does.
	Patient bool `json:",omitempty"`
	// Base, if set, is an earlier build with which the trial begins.
	Base *subjectfile.File `json:",omitempty"`
	// Breakpoint, if set, has the stack behind that request saved in place of the record.
	Breakpoint *record.Breakpoint `json:",omitempty"`
	// Scenario is set in their place for a scenario's requirement, which gets its verdict at once.
	Scenario *ScenarioJob `json:",omitempty"`

	// Clock is real time unless it is set.
	Clock timing.Clock `json:"-"`
}

// Case returns the job as a case for a Stage.
func (j Job) Case(file *subjectfile.File) *stage.Case {
	c := j.newCase(file)
	// The definition is made only when its turn comes. A plan would otherwise hold the workload and the baseline once for each trial.
	c.Definition = func() (json.RawMessage, error) { return json.Marshal(j) }
	if j.Scenario != nil {
		j.asRequirement(c)
		return c
	}
	c.Level, c.Plane.Pooled = report.SweepLevel, true
	c.Run = func(s *stage.Session) error {
		if j.Breakpoint != nil {
			return j.saveSource(s)
		}
		ran, err := j.Run(s)
		if err != nil {
			return err
		}
		return record.Save(j.Out, j.Record, ran.Record)
	}
	return c
}

// newCase returns what the cases of all jobs have in common.
func (j Job) newCase(file *subjectfile.File) *stage.Case {
	return &stage.Case{
		Suite: j.Workload.Name, Name: j.Trial.Name, Sentence: j.Trial.Sentence, Subject: file, Cost: j.Trial.Cost, IsPublic: j.isPublic,
		Patience: j.patience(), Plane: stage.PlaneOptions{Network: true, Controllers: j.Workload.Controllers()},
	}
}

// Build makes a case again, in a worker, from its Definition.
func Build(definition json.RawMessage, file *subjectfile.File) (*stage.Case, error) {
	var j Job
	if err := json.Unmarshal(definition, &j); err != nil {
		return nil, err
	}
	return j.Case(file), nil
}

// isPublic reports whether a value is a word that the rules read, the text that other specs have, or a part of the name or the kind of one of the workload's objects.
func (j Job) isPublic(value string) bool {
	return analysis.IsKeyword(value) || value == metav1.NamespaceDefault || value == otherspec.OtherText ||
		slices.ContainsFunc(slices.Concat(j.Workload.Given, j.Workload.Apply), func(o *unstructured.Unstructured) bool {
			return strings.Contains(o.GetName(), value) || strings.Contains(o.GetNamespace(), value) || strings.EqualFold(o.GetKind(), value)
		})
}

// Terms are what the subject of a workload is held to at the level core.
func Terms(w *workload.File, file *subjectfile.File, factor timing.Factor) analysis.Terms {
	terms := analysis.NewTerms(factor, w.Tell, w.Recover)
	terms.Ignore, terms.Deployed, terms.Services = w.Ignore, file.Deployed(), w.Services.Names()
	terms.Optional, terms.NotSecret = w.Optional, w.NotSecret
	if w.Within.Tell == "" {
		terms.TellRetrying = analysis.MostPatientClient
	}
	if w.Within.Recover == "" {
		terms.RecoverSkipping, terms.RecoverRetrying = analysis.LongestBackOff, analysis.MostPatientRetry
	}
	return terms
}

// patience is how much real time the waits of a trial with rules may take, before the timeout factor.
func (j Job) patience() time.Duration {
	if len(j.Trial.Rules) == 0 {
		return 0
	}
	stages := slices.DeleteFunc(slices.Clone(j.Trial.Steps), func(s step.Step) bool { _, is := s.(*step.Spec); return !is })
	return time.Duration(max(2, len(stages)))*(j.Workload.Tell+j.Workload.Recover) + analysis.MostPatientClient + analysis.MostPatientRetry
}
