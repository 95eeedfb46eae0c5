package analysis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

var (
	// RecoveredPanic matches the log lines that report a recovered panic, or an exception that ends only one thread.
	RecoveredPanic = regexp.MustCompile(`Observed a panic.{0,100}|\bpanic: .{0,100}\[recovered|http2?: panic serving|^Exception in thread |^thread '.*' (\(\d+\) )?panicked at.*|` +
		`^Task exception was never retrieved|terminated with exception \(report_on_exception`)
	// uncaught matches the line that a runtime prints before it ends the process.
	uncaught = regexp.MustCompile(`^(panic|fatal error): .*|^Node\.js v\d|^Bun v\d|^\S+:\d+:in .*\([\w:]+\)$|^\*\* \(\w.*|^terminate called.*|` +
		`(?i:\b(uncaught|unhandled) ?(promise )?(exception|rejection)|^(php )?(fatal )?error: +uncaught).*|: unbound variable$`)
	// outermost is the frame with which Python's traceback begins if nothing caught the exception.
	outermost = regexp.MustCompile(`^[\s|]+File .*, in (<module>|_run_module_as_main)$`)
)

// UncaughtError returns the line with which a runtime reported an uncaught error, if it did.
func UncaughtError(p record.Process) string {
	lines := slices.DeleteFunc(slices.Clone(p.Output), func(line record.Line) bool { return strings.TrimSpace(line.Text) == "" })
	for i, line := range slices.Backward(lines) {
		if strings.HasSuffix(line.Text, "Traceback (most recent call last):") && i+1 < len(lines) && outermost.MatchString(lines[i+1].Text) {
			end := slices.IndexFunc(lines[i+1:], func(line record.Line) bool { return !strings.HasPrefix(line.Text, " ") })
			return lines[i+1+max(end, 0)].Text
		} else if uncaught.MatchString(line.Text) || RecoveredPanic.MatchString(line.Text) {
			return line.Text
		}
	}
	return ""
}

// Crashed reports whether a process crashed, as opposed to exiting on purpose. A wrapping shell reports a signal as exit code 128
// plus its number.
func Crashed(p record.Process) bool {
	e := p.Exit
	return e != nil && (e.Signal != 0 || e.Flooded || slices.Contains([]int{4, 6, 7, 8, 9, 11}, e.Code-128) || e.Code != 0 && UncaughtError(p) != "")
}

// MaxStarts is how often a subject is started in one trial.
const MaxStarts = 5

// KeepsExiting returns the last process of a program that has been started MaxStarts times and has exited again.
func KeepsExiting(r *record.Record) (last record.Process, ok bool) {
	starts := map[string]int{}
	for _, p := range r.Processes {
		starts[p.Program]++
		if starts[p.Program] >= MaxStarts && p.Exit != nil {
			return p, true
		}
	}
	return last, false
}

// GoneForGood reports whether the subject has ended in such a way that it is not started again.
func GoneForGood(r *record.Record) bool {
	_, givenUp := KeepsExiting(r)
	return givenUp || slices.ContainsFunc(r.Processes, Crashed)
}
