package stack

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

const (
	// maxDistance is how many lines may lie between the report of a crash and its stack, and maxGap how many between two frames.
	maxDistance = 12
	maxGap      = 3
	// maxLines bounds the output that is read on each side of the report.
	maxLines = 400
)

// format is how a runtime prints a frame. Its pattern has the groups file and line, and may have function.
type format struct {
	pattern        *regexp.Regexp
	outermostFirst bool
}

var (
	jvm     = regexp.MustCompile(`^\s+at (?:\S*/)?(?P<function>[\w$.<>]+)\((?P<file>\w+\.\w+):(?P<line>\d+)\)`)
	formats = []format{
		{pattern: regexp.MustCompile(`^[\s|]+File "(?P<file>.+)", line (?P<line>\d+), in (?P<function>.+)`), outermostFirst: true}, // Python
		{pattern: jvm},
		{pattern: regexp.MustCompile(`^\s+at (?P<function>[^(]+)\(.*\) in (?P<file>.+):line (?P<line>\d+)`)},                                     // .NET
		{pattern: regexp.MustCompile(`^\s+at (?:async )?(?:(?P<function>[^(]+) \()?(?:file://)?(?P<file>[^()]+):(?P<line>\d+):\d+\)?(?: \{)?$`)}, // JavaScript
		{pattern: regexp.MustCompile("^(?:\\s+from )?(?P<file>\\S+):(?P<line>\\d+):in [`'](?P<function>[^']+)'")},                                // Ruby
		{pattern: regexp.MustCompile(`^thread '.*panicked at (?:'.*', )?(?P<file>\S+):(?P<line>\d+):\d+`)},                                       // Rust
		{pattern: regexp.MustCompile(`(?:Uncaught .* in |^#\d+ )(?P<file>\S+\.php)[:(](?P<line>\d+)`)},                                           // PHP
		{pattern: regexp.MustCompile(`^\s+(?:\(.+\) )?(?P<file>\S+\.exs?):(?P<line>\d+): (?P<function>.+)`)},                                     // Elixir
	}
	// installed matches the files of runtimes and of installed packages.
	installed = regexp.MustCompile(`^<|^(node|ext):|(^|/)(site-packages|dist-packages|python3[\d.]*|node_modules|gems|lib/ruby|rustc|\.cargo|cargo/registry|vendor)/|` +
		`^(javax?|jakarta|jdk|sun|kotlinx?|scala|okhttp3|org/springframework|io/(fabric8|javaoperatorsdk|kubernetes|quarkus|vertx|netty))/`)
	// unescape restores a stack that a logger has quoted.
	unescape = strings.NewReplacer(`\n`, "\n", `\t`, "\t")
)

// OfCrash returns the program's own frames in the stack that belongs to a line of its output, innermost first. That line reports a panic
// or an exception.
func OfCrash(output []record.Line, report int) []record.Frame {
	var before, after []string
	for _, line := range output[max(report-maxLines, 0):report] {
		before = append(before, line.Text)
	}
	after = strings.Split(unescape.Replace(output[report].Text), "\n")
	for _, line := range output[report+1 : min(report+maxLines, len(output))] {
		after = append(after, line.Text)
	}
	if slices.ContainsFunc(after[:min(maxDistance, len(after))], goPosition.MatchString) {
		return goPanic(after)
	}
	lines := slices.Concat(before, after)
	for distance := range maxDistance {
		for _, i := range []int{len(before) + distance, len(before) - distance} {
			for _, f := range formats {
				if i >= 0 && i < len(lines) && f.pattern.MatchString(lines[i]) {
					return f.stackAround(lines, i)
				}
			}
		}
	}
	return nil
}

// stackAround returns the own frames of the stack that has a frame on the given line.
func (f format) stackAround(lines []string, known int) (own []record.Frame) {
	end := func(step int) int {
		last := known
		for i := known; i >= 0 && i < len(lines) && (i-last)*step <= maxGap; i += step {
			if f.pattern.MatchString(lines[i]) {
				last = i
			}
		}
		return last
	}
	for _, line := range lines[end(-1) : end(1)+1] {
		if frame, ok := f.parse(line); ok && !installed.MatchString(frame.File) {
			own = append(own, frame)
		}
	}
	if f.outermostFirst {
		slices.Reverse(own)
	}
	return own
}

func (f format) parse(line string) (frame record.Frame, ok bool) {
	groups := f.pattern.FindStringSubmatch(line)
	if groups == nil {
		return frame, false
	}
	frame.File = groups[f.pattern.SubexpIndex("file")]
	frame.Line, _ = strconv.Atoi(groups[f.pattern.SubexpIndex("line")])
	if i := f.pattern.SubexpIndex("function"); i >= 0 {
		frame.Function = groups[i]
	}
	if names := strings.Split(frame.Function, "."); f.pattern == jvm && len(names) > 2 { // the package, the class and the method
		frame.File = strings.Join(append(names[:len(names)-2], frame.File), "/")
	}
	return frame, true
}
