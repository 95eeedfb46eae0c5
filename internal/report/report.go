// Package report holds the result of a run, decides its verdict and exit status, and writes it in every format.
package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/rule"
)

// SchemaVersion is the version of report.json that this release writes.
const SchemaVersion = 1

// Outcome is how one requirement ended.
type Outcome string

// The outcomes.
const (
	Passed          Outcome = "passed"
	Failed          Outcome = "failed"
	ExpectedFailure Outcome = "expected-failure"
	UnexpectedPass  Outcome = "unexpected-pass"
	Skipped         Outcome = "skipped"
	Error           Outcome = "error"
)

// Bad says whether the outcome makes a run fail.
func (o Outcome) Bad() bool { return o != Passed && o != Skipped && o != ExpectedFailure }

// NeedsExplaining says whether a result with the outcome gets a timeline, and a command that runs it again.
func (o Outcome) NeedsExplaining() bool { return o.Bad() || o == ExpectedFailure }

// Verdict is how a whole run ended.
type Verdict string

// The verdicts; a run has the first that applies.
const (
	VerdictError  Verdict = "error"
	Nonconformant Verdict = "nonconformant"
	Partial       Verdict = "partial"
	Conformant    Verdict = "conformant"
)

// The exit statuses of the command.
const (
	ExitOK          = 0
	ExitFailed      = 1
	ExitUsage       = 2
	ExitError       = 3
	ExitInterrupted = 130
)

// Report is report.json.
type Report struct {
	SchemaVersion int       `json:"schemaVersion"`
	Verdict       Verdict   `json:"verdict"`
	ExitStatus    int       `json:"exitStatus"`
	Telltale      string    `json:"telltale,omitempty"`
	Command       Command   `json:"command,omitempty"`
	Kubernetes    string    `json:"kubernetes"`
	Plane         string    `json:"plane"`
	Started       time.Time `json:"started,omitzero"`
	Seconds       float64   `json:"seconds"`
	// Shard is set when the run held only a part of its selection.
	Shard *Shard `json:"shard,omitempty"`
	// NotRun lists what belongs to a selected suite and level but was left out, by --focus or a time budget. What
	// belongs to another shard is not listed.
	NotRun        []string `json:"notRun,omitempty"`
	FailOnPartial bool     `json:"failOnPartial,omitempty"`
	Interrupted   bool     `json:"interrupted,omitempty"`
	// Errors are failures of the run that belong to no one requirement, such as a clean-up that did not finish.
	Errors  []string `json:"errors,omitempty"`
	Results []Result `json:"results"`
	// Sweep marks the report of a sweep. Plan has all its trials, including those that did not run.
	Sweep bool    `json:"sweep,omitempty"`
	Plan  []Trial `json:"plan,omitempty"`
	// FindingTrials has a result for each trial that shows a finding, with that trial's own evidence. They decide nothing.
	FindingTrials []Result `json:"findingTrials,omitempty"`
	// Workloads has the file of each workload by its name. The path is relative to the root of its repository, if it is in one.
	Workloads map[string]string `json:"workloads,omitempty"`
	// OutOfBudget says that the time budget has kept trials from running.
	OutOfBudget bool `json:"outOfBudget,omitempty"`
	// Resume has the command that goes on with the sweep. A merged report has one for each sweep that has not finished.
	Resume []Arguments `json:"resume,omitempty"`
}

// Arguments are a command that is not yet quoted for a shell.
type Arguments []string

// Trial is one in a sweep's plan.
type Trial struct {
	ID    string `json:"id"`
	Phase string `json:"phase"`
	// Target is the call or the object that the fault hits.
	Target string `json:"target"`
	Fault  string `json:"fault"`
	// Spared is why the level leaves it out.
	Spared string `json:"spared,omitempty"`
}

// Acceptance says where to write that a failure is known.
type Acceptance struct {
	File string `json:"file"`
	Key  string `json:"key"`
	// IDs go under the key, each with a reason. Without any, the key's own value is the reason.
	IDs []string `json:"ids,omitempty"`
	// Command writes them there, if it is given --why.
	Command Arguments `json:"command,omitempty"`
}

// Shard says which part of a selection a run held.
type Shard struct {
	Index int `json:"index"` // from 1
	Count int `json:"count"`
	// Selection is a digest of the subjects and ids of all shards together, so that only shards of one run are joined.
	Selection string `json:"selection"`
}

// Result is the result of one requirement for one subject.
type Result struct {
	ID       string  `json:"id"` // suite/name
	Level    string  `json:"level"`
	Sentence string  `json:"sentence,omitempty"`
	Subject  string  `json:"subject,omitempty"`
	Outcome  Outcome `json:"outcome"`
	// Message says why the outcome is not passed. Want and Got repeat its two sides, where it has them.
	Message string  `json:"message"`
	Want    string  `json:"want,omitempty"`
	Got     string  `json:"got,omitempty"`
	Seconds float64 `json:"seconds"`
	// Cause is the first line of the error that stopped the check. Results that were stopped by one error have the same Cause.
	Cause string `json:"cause,omitempty"`
	// Expected is the subject file's reason for expecting a failure.
	Expected string `json:"expected,omitempty"`
	// Optional marks a skip that does not make the run partial: the subject does not declare the feature, or the fault does not apply to it.
	Optional bool `json:"optional,omitempty"`
	// Crashed marks a failure that is the subject's process dying, hanging or flooding rather than a wrong answer.
	Crashed bool `json:"crashed,omitempty"`
	// Starved marks a trial that the machine or a plane has left without a result. It is skipped, and the run ends in an error.
	Starved bool `json:"starved,omitempty"`
	// Notes are remarks on the subject's conduct that decide nothing, such as an ignored SIGTERM.
	Notes []string `json:"notes,omitempty"`
	// Kubernetes and Plane say where it ran. In a merged report they differ from result to result.
	Kubernetes string `json:"kubernetes,omitempty"`
	Plane      string `json:"plane,omitempty"`
	// Rerun is the command that runs this requirement alone, as arguments that are not yet quoted for a shell.
	Rerun []string `json:"rerun,omitempty"`
	// Started is the zero of the timeline.
	Started time.Time `json:"started,omitzero"`
	// Timeline is a short extract of the evidence, without raw records, for a result that is not passed or skipped.
	Timeline []evidence.Entry `json:"timeline,omitempty"`
	// Evidence is the folder with all of it, relative to the report, with forward slashes.
	Evidence string `json:"evidence,omitempty"`
	// Trials are those of a sweep's trials that show this finding.
	Trials []string `json:"trials,omitempty"`
	// Members are the ids, without the workload's name, of a finding that stands for several.
	Members []string `json:"members,omitempty"`
	// Symptom is a digest that findings of other shards have too if they look like the same bug.
	Symptom string `json:"symptom,omitempty"`
	// NotRun marks an error that occurred before this check began.
	NotRun bool        `json:"notRun,omitempty"`
	Accept *Acceptance `json:"accept,omitempty"`
	// Pin is the command that makes a scenario of a finding, and Contrast what explains it.
	Pin      []string           `json:"pin,omitempty"`
	Contrast *evidence.Contrast `json:"contrast,omitempty"`
	// Headline says in one sentence what a finding has seen, and Fix is the usual fix for its rule.
	Headline string `json:"headline,omitempty"`
	Fix      string `json:"fix,omitempty"`
	// Harm ranks a finding. Lower is worse.
	Harm rule.Harm `json:"harm,omitempty"`
	// Source is the stack of the subject's own code that a finding is about, innermost first. NoSource says why there is none.
	Source   []Frame `json:"source,omitempty"`
	NoSource string  `json:"noSource,omitempty"`
	// LogLine is what the subject has logged about the fault.
	LogLine string `json:"logLine,omitempty"`
	// Old marks a finding that the build of --base has too. Its outcome is ExpectedFailure.
	Old bool `json:"old,omitempty"`
}

// Frame is one call in a finding's Source.
type Frame = record.Frame

// ByHarm orders results as a report lists them: those that are no findings first, then the findings, the worst first.
func ByHarm(a, b Result) int {
	return cmp.Or(cmp.Compare(a.Harm, b.Harm), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Subject, b.Subject))
}

// Stop makes the result an error with that cause.
func (r *Result) Stop(cause error) {
	r.Outcome, r.Message, r.Want, r.Got = Error, cause.Error(), "", ""
	r.Cause, _, _ = strings.Cut(r.Message, "\n")
}

// Catches says whether the result proves that a deliberate defect is found. An error does not, nor does a crash of a
// subject that was only to give a wrong answer.
func (r Result) Catches() bool { return r.Outcome == Failed && !r.Crashed }

// Conclude sets the verdict and the exit status from the rest of the report.
func (r *Report) Conclude() {
	r.SchemaVersion = SchemaVersion
	if r.Results == nil {
		r.Results = []Result{}
	}
	broken := len(r.Errors) > 0 || r.Interrupted
	partial := r.partial()
	wrong, ran := false, false
	for _, result := range r.Results {
		broken = broken || result.Outcome.known() == Error || result.Starved
		wrong = wrong || result.Outcome.Bad()
		ran = ran || result.Outcome != Skipped
	}
	switch {
	case r.Interrupted:
		r.Verdict, r.ExitStatus = VerdictError, ExitInterrupted
	case broken:
		r.Verdict, r.ExitStatus = VerdictError, ExitError
	case wrong:
		r.Verdict, r.ExitStatus = Nonconformant, ExitFailed
	case !ran:
		r.Verdict, r.ExitStatus = Partial, ExitUsage
	case partial && r.FailOnPartial:
		r.Verdict, r.ExitStatus = Partial, ExitFailed
	case partial:
		r.Verdict, r.ExitStatus = Partial, ExitOK
	default:
		r.Verdict, r.ExitStatus = Conformant, ExitOK
	}
}

// partial says whether something that was selected was left out, or a requirement failed as expected. An accepted finding
// leaves nothing unchecked, so it does not count.
func (r *Report) partial() bool {
	return len(r.NotRun) > 0 || slices.ContainsFunc(r.Results, func(result Result) bool {
		return result.Outcome == ExpectedFailure && !result.finding() || result.Outcome == Skipped && !result.Optional
	})
}

// HasResults reports whether anything was checked to its end.
func (r *Report) HasResults() bool {
	return slices.ContainsFunc(r.Results, func(result Result) bool { return result.Outcome != Error && result.Outcome != Skipped })
}

// command returns the one that has written the report. The field is optional in schemaVersion 1.
func (r *Report) command() Command {
	switch {
	case r.Command != "":
		return r.Command
	case r.Sweep:
		return SweepCommand
	}
	return RunCommand
}
