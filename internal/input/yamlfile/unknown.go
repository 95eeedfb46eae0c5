package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// maxName bounds the work of finding the nearest name.
	maxName = 200
	// maxListed is how many valid names are listed if none is near.
	maxListed = 20
)

// Unknown returns the message for an unknown name. It suggests a similar valid name, or else lists the valid names if there are few.
func Unknown(what, name string, valid []string) string {
	name = name[:min(len(name), maxName)]
	text := fmt.Sprintf("unknown %s %q", what, name)
	valid = slices.Compact(slices.Clone(valid))
	if len(valid) == 0 {
		return text
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(name, a) - distance(name, b) })
	switch d := distance(name, nearest); {
	case d < len(name) && d <= max(2, len(name)/3):
		return fmt.Sprintf("%s; did you mean %q?", text, nearest)
	case len(valid) <= maxListed:
		return text + "; it must be one of " + strings.Join(valid, ", ")
	}
	return text
}

// distance counts the edits from a name to a candidate. An id without its suite, or the start of a word, is near to the whole.
func distance(name, candidate string) int {
	a, b := strings.ToLower(name), strings.ToLower(candidate)
	edits := levenshtein.ComputeDistance(a, b)
	switch {
	case strings.HasSuffix(b, "/"+a):
		return 0
	case len(a) >= 4 && strings.HasPrefix(b, a):
		return min(edits, 2)
	}
	return edits
}
