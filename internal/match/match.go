// Package match builds Gomega matchers whose failures say what was wanted and what was there instead, in two lines
// that a report can take apart again.
package match

import (
	"fmt"
	"strings"

	"github.com/onsi/gomega/types"
)

const (
	wantPrefix = "want  "
	gotPrefix  = "got   "
	listLimit  = 12
)

// That returns a matcher for values of type T. check says whether the value is as wanted, and describes it either way.
func That[T any](want string, check func(actual T) (ok bool, got string)) types.GomegaMatcher {
	return &matcher[T]{want: want, check: check}
}

type matcher[T any] struct {
	want  string
	check func(T) (bool, string)
	got   string
}

func (m *matcher[T]) Match(actual any) (bool, error) {
	value, ok := actual.(T)
	if !ok {
		return false, fmt.Errorf("the matcher for %q takes a %T, not a %T", m.want, value, actual)
	}
	ok, m.got = m.check(value)
	return ok, nil
}

func (m *matcher[T]) FailureMessage(any) string { return Message(m.want, m.got) }

func (m *matcher[T]) NegatedFailureMessage(any) string { return Message("not: "+m.want, m.got) }

// Message puts the two sides of a failure on one line each.
func Message(want, got string) string {
	oneLine := strings.NewReplacer("\r", `\r`, "\n", `\n`)
	return wantPrefix + oneLine.Replace(want) + "\n" + gotPrefix + oneLine.Replace(got)
}

// Sides finds the two sides in a failure that holds a Message. Both are empty if it holds none.
func Sides(failure string) (want, got string) {
	lines := strings.Split(failure, "\n")
	for i := 1; i < len(lines); i++ {
		want, isWant := strings.CutPrefix(strings.TrimLeft(lines[i-1], " "), wantPrefix)
		got, isGot := strings.CutPrefix(strings.TrimLeft(lines[i], " "), gotPrefix)
		if isWant && isGot {
			return want, got
		}
	}
	return "", ""
}

// List describes the last few items on one line, or returns none if there are no items.
func List[T any](items []T, none string, describe func(T) string) string {
	if len(items) == 0 {
		return none
	}
	var parts []string
	if extra := len(items) - listLimit; extra > 0 {
		parts = append(parts, fmt.Sprintf("(%d earlier)", extra))
		items = items[extra:]
	}
	for _, item := range items {
		parts = append(parts, describe(item))
	}
	return strings.Join(parts, "; ")
}
