// Package stack reads the stacks that programs print, keeps the frames of their own code, and finds those files in a repository.
package stack

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

var (
	// goPosition matches the second line of a Go frame. The first has the function and its arguments.
	goPosition  = regexp.MustCompile(`^\s+(\S.*\.(?:go|s)):(\d+)(?: \+0x.*| fp=.*)?$`)
	goArguments = regexp.MustCompile(`\([^()]*\)$`)
	// goModule matches a path up to the version of its module, as in the module cache and with -trimpath.
	goModule = regexp.MustCompile(`^.*@v\d[^/]*/`)
	// goStandard matches the functions of the standard library. A module's name need not have a dot, so that does not tell them apart.
	goStandard = regexp.MustCompile(`^(panic|archive|bufio|bytes|cmp|compress|container|context|crypto|database|debug|embed|encoding|errors|expvar|flag|fmt|` +
		`go|hash|html|image|index|internal|io|iter|log|maps|math|mime|net|os|path|plugin|reflect|regexp|runtime|slices|sort|strconv|strings|structs|sync|` +
		`syscall|testing|text|time|unicode|unique|weak)($|[./])`)
	goRoundTrip = regexp.MustCompile(`\.[rR]oundTrip$`)
)

// goroutines returns the stacks in Go's output, innermost frame first.
func goroutines(lines []string) (stacks [][]record.Frame) {
	var frames []record.Frame
	for i := 1; i < len(lines); i++ {
		function, position := strings.TrimSpace(lines[i-1]), goPosition.FindStringSubmatch(lines[i])
		switch {
		case len(frames) > 0 && (function == "" || strings.HasPrefix(function, "created by ")):
			stacks, frames = append(stacks, frames), nil
		case position != nil && goArguments.MatchString(function):
			line, _ := strconv.Atoi(position[2])
			frames = append(frames, record.Frame{File: position[1], Line: line, Function: goArguments.ReplaceAllString(function, "")})
		}
	}
	if len(frames) > 0 {
		stacks = append(stacks, frames)
	}
	return stacks
}

// ownGoFrames leaves out the frames of libraries. mainModule is the start of the program's own paths if those have a version too, as
// they do after go install.
func ownGoFrames(frames []record.Frame, mainModule string) (own []record.Frame) {
	for _, f := range frames {
		module := goModule.FindString(f.File)
		if (module == "" || module == mainModule) && !goStandard.MatchString(f.Function) && !strings.Contains("/"+f.File, "/vendor/") {
			f.Function = f.Function[strings.LastIndexByte(f.Function, '/')+1:]
			own = append(own, f)
		}
	}
	return own
}

// Callers reads the goroutines that a Go program has printed on SIGQUIT. It returns the program's own frames in each one that is waiting
// for an HTTP reply, without repeats. A goroutine of a library gives an empty stack.
func Callers(output string) (callers [][]record.Frame) {
	stacks, mainModule := goroutines(strings.Split(output, "\n")), ""
	for _, f := range slices.Concat(stacks...) {
		if f.Function == "main.main" {
			mainModule = goModule.FindString(f.File)
		}
	}
	for _, frames := range stacks {
		own := ownGoFrames(frames, mainModule)
		waits := slices.ContainsFunc(frames, func(f record.Frame) bool { return goRoundTrip.MatchString(f.Function) })
		if waits && !slices.ContainsFunc(callers, func(other []record.Frame) bool { return slices.Equal(other, own) }) {
			callers = append(callers, own)
		}
	}
	return callers
}

// goPanic returns the own frames of the first stack. It leaves out the deferred functions that ran after the panic.
func goPanic(lines []string) []record.Frame {
	stacks := goroutines(lines)
	if len(stacks) == 0 {
		return nil
	}
	frames := stacks[0]
	for i, f := range stacks[0] {
		if f.Function == "panic" {
			frames = stacks[0][i+1:]
		}
	}
	return ownGoFrames(frames, "")
}
