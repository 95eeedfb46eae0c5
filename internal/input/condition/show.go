package condition

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// How much of a value is shown.
const (
	shownItems = 12
	shownBytes = 600
)

// Show describes the values that the condition reads. The view's objects must have no secrets in them.
func (c *Condition) Show(view View) string {
	var parts []string
	reads := c.reads
	if c.Reads("done") && !view.Done() && view.Object() != nil { // false alone explains nothing
		reads = append(slices.Clip(reads), route{"object", "metadata", "generation"}, route{"object", "status"})
	}
	for _, r := range reads {
		stem := r[:slices.Index(r.to(each), each)]
		var below []route
		for _, other := range reads {
			if len(other) >= len(stem) && slices.Equal(other[:len(stem)], stem) {
				below = append(below, other[len(stem):])
			}
		}
		if part := show(stem, below, view); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}

var plainField = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// show describes the value at a route or, if there is none, the last value on the way there. It shows only the parts that the
// condition reads.
func show(stem route, below []route, view View) string {
	name := stem[0]
	if name == "effects" && len(stem) > 1 {
		return fmt.Sprintf("effects.count(%q) = %d", stem[1], view.Effects().Count(stem[1]))
	}
	if name == "log" {
		log := view.Log()
		return fmt.Sprintf("log ends with %q", strings.ToValidUTF8(log[max(len(log)-shownBytes, 0):], ""))
	}
	var value any
	if name != "object" || view.Object() != nil {
		_ = json.Unmarshal(printable.JSON(variables[name].value(view)), &value) // it has just been encoded
	}
	for _, field := range stem[1:] {
		fields, _ := value.(map[string]any)
		inner, present := fields[field]
		if !present {
			return fmt.Sprintf("%s has no %s, and is %s", name, field, brief(value, name == "object"))
		}
		value = inner
		if plainField.MatchString(field) {
			name += "." + field
		} else {
			name += fmt.Sprintf("[%q]", field)
		}
	}
	if len(below) > 0 {
		value = prune(value, below)
	}
	return name + " = " + brief(value, false)
}

// prune keeps what lies on the routes.
func prune(value any, routes []route) any {
	if slices.ContainsFunc(routes, func(r route) bool { return len(r) == 0 }) {
		return value
	}
	through := func(field string) (rest []route) {
		for _, r := range routes {
			if r[0] == field || r[0] == each {
				rest = append(rest, r[1:])
			}
		}
		return rest
	}
	switch value := value.(type) {
	case []any:
		for i := range value {
			value[i] = prune(value[i], through(each))
		}
	case map[string]any:
		for field, inner := range value {
			value[field] = prune(inner, through(field))
			if through(field) == nil {
				delete(value, field)
			}
		}
	}
	return value
}

// brief describes a value. Of a list it shows the last distinct items, each with its number. Of a whole object it leaves out the
// metadata.
func brief(value any, object bool) string {
	if fields, ok := value.(map[string]any); ok && object {
		delete(fields, "metadata")
	}
	list, isList := value.([]any)
	if !isList {
		return printable.Cut(string(printable.JSON(value)), shownBytes)
	}
	var distinct []string
	times := map[string]int{}
	for _, item := range list {
		text := printable.Cut(string(printable.JSON(item)), shownBytes)
		times[text]++
		if times[text] == 1 {
			distinct = append(distinct, text)
		}
	}
	for i, text := range distinct {
		if times[text] > 1 {
			distinct[i] += fmt.Sprint(" x", times[text])
		}
	}
	if cut := len(distinct) - shownItems; cut > 0 {
		distinct = slices.Replace(distinct, 0, cut, fmt.Sprint(cut, " more"))
	}
	return "[" + strings.Join(distinct, ", ") + "]"
}
