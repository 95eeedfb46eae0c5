package analysis

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/record"
)

var (
	// RecoveredPanic matches the log lines that report a recovered panic, or an exception that ends only one thread.
	RecoveredPanic = regexp.MustCompile(`Observed a panic.{0,100}|\bpanic: .{0,100}\[recovered|http2?: panic serving|^Exception in thread |^thread '.*' (\(\d+\) )?panicked at.*|` +
		`^Task exception was never retrieved|terminated with exception \(report_on_exception`)
	// uncaught matches the line that a runtime prints before it ends the process.
	uncaught = regexp.MustCompile(runtimeVersion.String() + `|^\S+:\d+:in .*\([\w:]+\)$|^\*\* \(\w.*|^terminate called.*|` +
		`(?i:\b(uncaught|unhandled) ?(promise )?(exception|rejection)|^(php )?(fatal )?error: +uncaught).*|: unbound variable$`)
	// fatal is that line of Go's runtime, which may take long to print the stacks after it.
	fatal = regexp.MustCompile(`^(panic|fatal error): .*`)
	// runtimeVersion is that line of a JavaScript runtime, which comes last.
	runtimeVersion = regexp.MustCompile(`^Node\.js v\d|^Bun v\d`)
	errorLevel     = regexp.MustCompile(`\b(ERROR|CRITICAL|FATAL)\b`)
	// outermost is the frame with which Python's traceback begins if nothing caught the exception.
	outermost = regexp.MustCompile(`^[\s|]+File .*, in (<module>|_run_module_as_main)$`)
)

// maxReportLines is how many lines a JavaScript runtime is taken to print about an error.
const maxReportLines = 60

// lastMoments is how long before a process's last line a runtime's report may begin. An earlier one did not end the process.
const lastMoments = time.Second

// UncaughtError returns the line with which a runtime reported an uncaught error, if it did.
func UncaughtError(p record.Process) string {
	lines, at := findUncaught(p)
	if at < 0 {
		return ""
	}
	return lines[at].Text
}

// findUncaught returns the lines of a process that are not empty, and the index of the one with the uncaught error, or -1.
func findUncaught(p record.Process) (lines []record.Line, at int) {
	lines = slices.DeleteFunc(slices.Clone(p.Output), func(line record.Line) bool { return strings.TrimSpace(line.Text) == "" })
	for i, line := range slices.Backward(lines) {
		endedIt := lines[len(lines)-1].At-line.At <= lastMoments
		if endedIt && isTraceback(line) && i+1 < len(lines) && outermost.MatchString(lines[i+1].Text) {
			end := slices.IndexFunc(lines[i+1:], func(line record.Line) bool { return !strings.HasPrefix(line.Text, " ") })
			return lines, i + 1 + max(end, 0)
		} else if endedIt && uncaught.MatchString(line.Text) || fatal.MatchString(line.Text) || RecoveredPanic.MatchString(line.Text) {
			return lines, i
		}
	}
	return lines, -1
}

func isTraceback(line record.Line) bool {
	return strings.HasSuffix(line.Text, "Traceback (most recent call last):")
}

// DiesOfFault reports whether the uncaught error that has ended a process is the fault's own, and not a mistake in handling that.
func DiesOfFault(p record.Process, e FaultSignature) bool {
	lines, at := findUncaught(p)
	if at < 0 {
		return false
	}
	report := lines[at:] // the causes follow the error
	switch first := lines[at].Text; {
	case fatal.MatchString(first):
		return !strings.Contains(first, "runtime error") && e.Shows(first)
	case at == len(lines)-1 && runtimeVersion.MatchString(first): // the error comes before it
		report = lines[max(at-maxReportLines, 0):]
	}
	return slices.ContainsFunc(report, func(line record.Line) bool { return e.showsInLog(line.Text) })
}

// LoggedItsTraceback reports whether a process has ended after a traceback that follows a logger's line of error. Python prints the
// same for an exception that nothing has caught, but for that line.
func LoggedItsTraceback(p record.Process) bool {
	lines, at := findUncaught(p)
	for i := at; i > 0 && lines[at].At-lines[i-1].At <= lastMoments; i-- {
		if isTraceback(lines[i]) && errorLevel.MatchString(lines[i-1].Text) {
			return true
		}
	}
	return false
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
