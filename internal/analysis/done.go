package analysis

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file chooses the done condition for a workload that has none, from the way in which runs with no fault end.

var (
	// summaryConditions are the conditions that describe the whole object, the most reliable first.
	summaryConditions = []string{"Ready", "Available"}
	// healthyName matches the name, split into words, of a condition that should become True or of a healthy phase.
	healthyName = regexp.MustCompile(`\b(ready|available|succeeded|success\w*|completed?|done|synced|reconciled|healthy|established|provisioned|deployed|bound)$`)
	// ongoingPhase matches a phase that may be final or may lead to another.
	ongoingPhase = regexp.MustCompile(`^(running|active)$`)
)

// Choice is a done condition, and how it was chosen.
type Choice struct {
	Done string
	// Plain says that the condition follows a convention, and was not merely copied from the final status.
	Plain bool
}

// ChooseDone returns a condition that the applied objects meet at the end of each run. There is none while one of them says that
// it is not ready, or if none has a status.
func ChooseDone(runs ...*record.Record) (choice Choice, ok bool) {
	byKind := map[string][]string{}
	choice.Plain = true
	for _, r := range runs {
		latest := r.Latest(r.End)
		for _, applied := range r.Applied {
			terms, plain, pending := doneTerms(latest[applied.UID])
			if pending {
				return Choice{}, false
			}
			if known, again := byKind[applied.Kind]; again {
				terms = slices.DeleteFunc(terms, func(term string) bool { return !slices.Contains(known, term) })
			}
			byKind[applied.Kind], choice.Plain = terms, choice.Plain && plain
		}
	}
	kindsOf := map[string][]string{}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		clause := strings.Join(byKind[kind], " && ")
		kindsOf[clause] = append(kindsOf[clause], kind)
	}
	var clauses []string
	for _, clause := range slices.Sorted(maps.Keys(kindsOf)) {
		if clause != "" && len(kindsOf) > 1 {
			clause = fmt.Sprintf("(!(object.kind in %s) || %s)", printable.JSON(kindsOf[clause]), clause)
		}
		if clause != "" {
			clauses = append(clauses, clause)
		}
	}
	choice.Done = strings.Join(clauses, " && ")
	return choice, choice.Done != ""
}

// Unsettled describes the status of an object for which no done condition can be chosen.
func Unsettled(r *record.Record) string {
	latest := r.Latest(r.End)
	i := slices.IndexFunc(r.Applied, func(applied record.Ref) bool {
		_, _, pending := doneTerms(latest[applied.UID])
		return pending
	})
	return statusOf(latest[r.Applied[max(i, 0)].UID])
}

// doneTerms returns the CEL terms that hold for an object that may be done. pending says that the object is clearly not done.
func doneTerms(v record.Version) (terms []string, plain, pending bool) {
	status, _ := v.Content["status"].(map[string]any)
	fields := state.Status(v.Object())
	conditions := map[string]string{}
	for _, f := range fields {
		if m := conditionPath.FindStringSubmatch(f.Path); m != nil && m[3] == "status" && m[1] == "status.conditions["+m[2]+"]" {
			conditions[m[2]] = f.Value
		}
	}
	holds := func(name string) string {
		return fmt.Sprintf(`object.status.conditions.exists(c, c.type == %q && c.status == %q)`, name, conditions[name])
	}
	readiness, err := kstatus.Compute(v.Object())
	pending = err == nil && readiness.Status != kstatus.CurrentStatus
	for _, name := range summaryConditions {
		if conditions[name] != "" {
			return []string{holds(name)}, true, pending || conditions[name] != "True"
		}
	}
	failing := slices.ContainsFunc(fields, func(f state.Field) bool { return meansFailure(f, fields) })
	for _, key := range []string{"phase", "state", "status"} {
		if phase, _ := status[key].(string); phase != "" && len(strings.Fields(phase)) <= 2 {
			good := healthyName.MatchString(spacedWords(phase)) && !strings.HasPrefix(spacedWords(phase), "not ")
			pending = pending || !good && (failing || !ongoingPhase.MatchString(spacedWords(phase)) && progressWords.MatchString(spacedWords(phase)))
			return []string{fmt.Sprintf("object.status.%s == %q", key, phase)}, good, pending
		}
	}
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		if good := healthyName.MatchString(spacedWords(name)); good {
			terms, pending = append(terms, holds(name)), pending || conditions[name] != "True"
		}
	}
	if len(terms) == 0 {
		terms = valueTerms("object.status", status)
		pending = pending || failing || slices.ContainsFunc(fields, func(f state.Field) bool { return failureWords.MatchString(spacedWords(f.Value)) || isUnderWay(f) })
	}
	return terms, false, pending
}

// isUnderWay reports whether a field at the top of a status is one word for work that goes on, such as Updating. It is a phase under
// another name.
func isUnderWay(f state.Field) bool {
	word := spacedWords(f.Value)
	return strings.Count(f.Path, ".") == 1 && !state.IsSentence(word) && strings.HasSuffix(word, "ing") && progressWords.MatchString(word) && !ongoingPhase.MatchString(word)
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// valueTerms returns a CEL term for each value of a status. The term requires the present value or, for a sentence, an id or a time,
// any value. A generation may grow, or no object would be done again after a change of its spec.
func valueTerms(path string, value any) (terms []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := path + "." + key
			if !identifier.MatchString(key) || slices.Contains([]string{"in", "as", "true", "false", "null"}, key) {
				inner = fmt.Sprintf("%s[%q]", path, key)
			}
			terms = append(terms, valueTerms(inner, value[key])...)
		}
	case []any:
		terms = append(terms, fmt.Sprintf("size(%s) >= %d", path, len(value)))
		for _, item := range value {
			if inner := valueTerms("item", item); len(inner) > 0 {
				terms = append(terms, fmt.Sprintf("%s.exists(item, %s)", path, strings.Join(inner, " && ")))
			}
		}
	case string:
		if identifier.MatchString(value) && state.MaskNumbers(value) == value {
			terms = append(terms, path+" == "+strconv.Quote(value))
		} else if value != "" {
			terms = append(terms, path+` != ""`)
		}
	case bool, int64, float64:
		comparison := "=="
		if _, isSwitch := value.(bool); !isSwitch && strings.HasSuffix(spacedWords(path), "generation") {
			comparison = ">="
		}
		terms = append(terms, fmt.Sprintf("%s %s %v", path, comparison, value))
	}
	return terms
}
