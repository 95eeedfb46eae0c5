package state

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// attempts matches the name, split into words, of a field that counts attempts.
var attempts = regexp.MustCompile(`\b(attempts?|retry|retries|tries|restarts?|failures?|failed|errors?|reconciles)\b`)

// isHarmless reports whether a difference may merely reflect the subject's history: an extra status field, an extra annotation, or
// another count of attempts.
func (d Difference) isHarmless() bool {
	said := d.Applied && under(d.Path, "status") || under(d.Path, "metadata.annotations")
	counts := (said || under(d.Path, "metadata.labels")) && MaskNumbers(d.Value) == "0" && attempts.MatchString(strings.Join(printable.Words(d.Path), " "))
	return said && d.Got > d.Want || counts
}

// conditionOf matches the path of a condition, at the start of that of one of its fields.
var conditionOf = regexp.MustCompile(`^status\.conditions\[([^\]]*)\]`)

// lacksFalseCondition reports whether a difference is a part of a condition that is False after a clean run, and that a state does not
// have at all. Many operators add a condition, such as Progressing, only once it has been True.
func (n Norm) lacksFalseCondition(d Difference, got State) bool {
	m := conditionOf.FindStringSubmatch(d.Path)
	if m == nil {
		return false
	}
	field := func(key, value string) Fact {
		return Fact{Kind: d.Kind, Name: d.Name, Applied: d.Applied, Path: m[0] + "." + key, Value: value}
	}
	return n.Want[field("status", "False")] > 0 && got[field("type", m[1])] == 0
}

// renamed gives an extra object the name of a missing object of its kind, so that their fields are compared. A second attempt often
// creates the same object under a new name.
func (n Norm) renamed(got State) State {
	missing, names := map[string][]string{}, map[[2]string]string{}
	all := slices.DeleteFunc(differences(n.Want, got), func(d Difference) bool { return d.Path != "" || d.Applied || strings.HasPrefix(d.Kind, Called) })
	for _, d := range all {
		if d.Want == 1 && d.Got == 0 {
			missing[d.Kind] = append(missing[d.Kind], d.Name)
		}
	}
	for _, d := range all {
		if wanted := missing[d.Kind]; d.Want == 0 && d.Got == 1 && len(wanted) > 0 {
			nearest := slices.MaxFunc(wanted, func(a, b string) int { return Shared(a, d.Name) - Shared(b, d.Name) })
			names[[2]string{d.Kind, d.Name}], missing[d.Kind] = nearest, slices.DeleteFunc(wanted, func(name string) bool { return name == nearest })
		}
	}
	if len(names) == 0 {
		return got
	}
	out := State{}
	for fact, count := range got {
		fact.Name = cmp.Or(names[[2]string{fact.Kind, fact.Name}], fact.Name)
		for now, was := range names {
			other := fact
			other.Value = strings.ReplaceAll(fact.Value, path.Base(now[1]), path.Base(was))
			if n.Want[other] > 0 {
				fact = other
			}
		}
		out.Count(fact, count)
	}
	return n.view(out)
}

// Shared returns the length of the common prefix of two names.
func Shared(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

var (
	// historyPath matches the path, split into words, of a text that says how an object has got where it is.
	historyPath = regexp.MustCompile(`\b(last|previous|history)\b|\b(reason|message|description)$`)
	digest      = regexp.MustCompile(`[0-9a-f]{8,}|^[\w+/=-]*(\d[A-Za-z]+){3}[\w+/=-]*$`)
)

// dependsOnHistory reports whether a text in a status may rightly differ after a fault: it is a sentence, a reason or a digest. Any
// other, such as a name or an address, is the status's substance.
func dependsOnHistory(path, text string) bool {
	return IsSentence(text) || digest.MatchString(MaskIDsAndTimes(text)) || historyPath.MatchString(strings.Join(printable.Words(path), " "))
}

// IsSentence reports whether a text has more than one word.
func IsSentence(text string) bool { return len(strings.Fields(text)) > 1 }
