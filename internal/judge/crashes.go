package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

var crashes = Rule{
	Name: "crashes", Sentence: "the subject does not crash",
	check: func(r *record.Record, b *Baseline) (all []Violation) {
		for _, p := range r.Processes {
			for _, line := range p.Output {
				if survived.MatchString(line.Text) && !fatal(p) {
					symptom := state.Gist(survived.FindString(line.Text))
					all = append(all, Violation{
						Cause: b.blame(r, "crashes", symptom, line.At), Symptom: symptom, Proven: true,
						Want: "no panic or uncaught exception", Got: cmp.Or(p.Program, "it") + " went on after " + printable.Cut(strings.TrimSpace(line.Text), 400),
					})
				}
			}
			if fatal(p) {
				symptom := cmp.Or(state.Gist(lastWords(p)), fmt.Sprint("ends by ", p.Exit.Signal, p.Exit.Code))
				got := cmp.Or(p.Program, "it") + " " + p.Exit.Obituary
				if words := printable.Cut(lastWords(p), 400); !strings.Contains(got, words) {
					got = words + "; " + got
				}
				v := Violation{Cause: r.Trial.Place, Symptom: symptom, Want: "the subject survives the fault", Got: got}
				v.Proven = !killedFromOutside(p.Exit)
				if b.givesUpAtStart(r, p) {
					v.Disputed = "it ends a start that fails with a panic of its own, which names the cause"
				}
				all = append(all, v)
			}
		}
		return all
	},
}

var (
	// survived is what runtimes and their servers write of a panic, or of an exception that ends only a thread.
	survived = regexp.MustCompile(`Observed a panic.{0,100}|\bpanic: .{0,100}\[recovered|http2?: panic serving|^Exception in thread |^thread '.*' (\(\d+\) )?panicked at.*|` +
		`^Task exception was never retrieved|terminated with exception \(report_on_exception`)
	// uncaught is what they write before they end the process.
	uncaught = regexp.MustCompile(`^(panic|fatal error): .*|^Node\.js v\d|^Bun v\d|^\S+:\d+:in .*\([\w:]+\)$|^\*\* \(\w.*|^terminate called.*|` +
		`(?i:\b(uncaught|unhandled) ?(promise )?(exception|rejection)|^(php )?(fatal )?error: +uncaught).*|: unbound variable$`)
	// outermost is the frame with which Python's traceback begins if nothing caught the exception.
	outermost = regexp.MustCompile(`^[\s|]+File .*, in (<module>|_run_module_as_main)$`)
)

// lastWords returns the line with which a runtime reported an uncaught error, if it did.
func lastWords(p record.Process) string {
	lines := slices.DeleteFunc(slices.Clone(p.Output), func(line record.Line) bool { return strings.TrimSpace(line.Text) == "" })
	for i, line := range slices.Backward(lines) {
		if strings.HasSuffix(line.Text, "Traceback (most recent call last):") && i+1 < len(lines) && outermost.MatchString(lines[i+1].Text) {
			end := slices.IndexFunc(lines[i+1:], func(line record.Line) bool { return !strings.HasPrefix(line.Text, " ") })
			return lines[i+1+max(end, 0)].Text
		} else if uncaught.MatchString(line.Text) || survived.MatchString(line.Text) {
			return line.Text
		}
	}
	return ""
}

// fatal reports whether a process died, as against ending itself. A shell in front of it turns a signal into 128 and more.
func fatal(p record.Process) bool {
	e := p.Exit
	return e != nil && (e.Signal != 0 || e.Flooded || slices.Contains([]int{4, 6, 7, 8, 9, 11}, e.Code-128) || e.Code != 0 && lastWords(p) != "")
}

// killedFromOutside reports whether an exit may be the doing of a person, or of a machine that is short of memory.
func killedFromOutside(e *record.Exit) bool {
	signal := syscall.Signal(cmp.Or(e.Signal, e.Code-128))
	return !e.Flooded && (signal == syscall.SIGKILL || signal == syscall.SIGTERM)
}

// givesUpAtStart reports whether a process has called panic with the fault's error, before it began any work. Many a main exits so.
func (b *Baseline) givesUpAtStart(r *record.Record, p record.Process) bool {
	why, panicked := strings.CutPrefix(lastWords(p), "panic: ")
	atStart := r.Trial.Own || r.Trial.Fault == record.Missing || slices.ContainsFunc(r.Hits(), b.Own.Has) // a call may serve the objects too
	return panicked && atStart && untouched(r, p.Exit.At) && echoOf(r).shows(why) && !strings.Contains(why, "runtime error")
}

// maxStarts is how often a subject is started in one trial.
const maxStarts = 5

// keepsExiting returns the last process of a program that has been started as often as it is, and has ended again.
func keepsExiting(r *record.Record) (last record.Process, ok bool) {
	starts := map[string]int{}
	for _, p := range r.Processes {
		if starts[p.Program]++; starts[p.Program] >= maxStarts && p.Exit != nil {
			return p, true
		}
	}
	return last, false
}

// Dead reports whether the subject has ended in such a way that it is not started again.
func Dead(r *record.Record) bool {
	_, givenUp := keepsExiting(r)
	return givenUp || slices.ContainsFunc(r.Processes, fatal)
}
