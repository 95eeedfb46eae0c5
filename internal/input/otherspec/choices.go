package otherspec

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// This file says which values a field is given.

// choice is a value for a field. A nil one removes the field.
type choice struct {
	how, variant string
	value        any
	// later is added to its rank.
	later int
}

const (
	// maxFromSamples and maxFromEnum are how many values of one field are taken from there.
	maxFromSamples, maxFromEnum = 3, 8
	// largestCount is the largest maximum that is tried, except for a port. The number may be one of pods.
	largestCount = 16
	// seldomUseful is added to the rank of a change that most often does nothing.
	seldomUseful = 4
)

// Emptied is the How of a change that leaves a field in place with nothing in it.
const Emptied = "emptied"

// choices returns those of a field, the likeliest to find something first.
func (w *walker) choices(f *field) (all []choice) {
	// The fields of an object that the sample has take their values one by one.
	if len(f.Properties) == 0 || !f.inSample {
		for _, other := range f.others {
			isSame := func(c choice) bool { return reflect.DeepEqual(c.value, other) }
			if len(all) < maxFromSamples && !reflect.DeepEqual(other, f.value) && !slices.ContainsFunc(all, isSame) {
				all = append(all, choice{how: "sample", variant: fmt.Sprint("sample-", len(all)+1), value: other, later: -1})
			}
		}
	}
	switch {
	case len(f.Enum) > 0:
		for _, raw := range f.Enum[:min(len(f.Enum), maxFromEnum)] {
			if value := decode(raw.Raw); value != nil {
				all = append(all, choice{how: "changed", variant: fmt.Sprint("to-", cmp.Or(fmt.Sprint(value), "empty")), value: value})
			}
		}
	case f.Type == "boolean":
		off := choice{how: "off", value: false}
		if f.value == nil {
			off.later = seldomUseful
		}
		all = append(all, choice{how: "on", value: true}, off)
	case f.isQuantity():
		all = append(all, quantityChoices(f)...)
	case f.Type == "integer" || f.Type == "number" || f.XIntOrString:
		all = append(all, numberChoices(f)...)
	case f.Type == "string":
		all = append(all, w.textChoices(f)...)
	case f.Type == "array" && f.Items != nil && f.Items.Schema != nil:
		all = append(all, listChoices(f)...)
	case f.AdditionalProperties != nil && f.AdditionalProperties.Schema != nil:
		all = append(all, mapChoices(f)...)
	case f.Type == "object":
		all = append(all, objectChoices(f)...)
	}
	if f.inSample && !f.required {
		all = slices.Insert(all, min(len(all), 1), choice{how: "removed"})
	}
	return all
}

func quantityChoices(f *field) []choice {
	amount, err := resource.ParseQuantity(fmt.Sprint(f.value))
	if err != nil {
		return []choice{{how: "set", value: f.example()}}
	}
	scaled := func(factor float64) string {
		return resource.NewMilliQuantity(int64(float64(amount.MilliValue())*factor), amount.Format).String()
	}
	return []choice{{how: "raised", value: scaled(2)}, {how: "lowered", value: scaled(0.5), later: -perEarlierChange}, {how: "zero", value: "0", later: seldomUseful}}
}

func numberChoices(f *field) (all []choice) {
	lowest, highest := f.bounds()
	try := func(how string, n int64) {
		if n >= lowest && n <= highest {
			all = append(all, choice{how: how, value: n})
		}
	}
	now, isWhole := f.value.(int64)
	if isWhole {
		try("raised", now+1)
	} else {
		all = append(all, choice{how: "set", value: f.example()})
	}
	try("zero", 0)
	if now > 1 {
		try("lowered", now-1)
	}
	if f.Minimum != nil && lowest > math.MinInt32 {
		try("minimum", lowest)
	}
	if f.Maximum != nil && (highest <= largestCount || portName.MatchString(f.words())) {
		try("maximum", highest)
	}
	return all
}

func (w *walker) textChoices(f *field) (all []choice) {
	now, _ := f.value.(string)
	how, value := "set", f.example()
	if now != "" {
		how = "changed"
	}
	if period, err := time.ParseDuration(now); err == nil && period > 0 {
		value = (2 * period).String()
	}
	all = append(all, choice{how: how, value: value})
	// A field such as secretName or configMapRef.name may name a given object of that kind.
	keys := f.keys()
	name := strings.ToLower(strings.Join(keys[max(len(keys)-2, 0):], ""))
	for _, given := range w.given {
		if kind := strings.ToLower(given.GetKind()); slices.ContainsFunc([]string{"", "name", "ref", "refname"}, func(end string) bool { return strings.HasSuffix(name, kind+end) }) {
			all = append(all, choice{how: "given", value: given.GetName()})
			break
		}
	}
	if now != "" {
		all = append(all, choice{how: Emptied, value: ""})
	}
	return all
}

func listChoices(f *field) []choice {
	items := asList(f.value)
	all := []choice{{how: "item-added", value: append(slices.Clone(items), f.firstItem().unlike(items))}, {how: Emptied, value: []any{}}}
	if len(items) == 0 {
		all[1].later = seldomUseful
	} else if len(items) > 1 {
		all = append(all, choice{how: "item-removed", value: items[:len(items)-1]})
	}
	return all
}

func mapChoices(f *field) []choice {
	now := asMap(f.value)
	with := func(key string, value any) map[string]any {
		changed := map[string]any{}
		maps.Copy(changed, now)
		changed[key] = value
		return changed
	}
	entry := func(key string) *field {
		return &field{schema: f.AdditionalProperties.Schema, parent: f, key: key, value: now[key]}
	}
	added := addedKey
	if entry("").isQuantity() {
		added = "memory"
	}
	all := []choice{{how: "key-added", value: with(added, entry(added).example())}}
	if len(now) == 0 {
		return all
	}
	first := slices.Min(slices.Collect(maps.Keys(now)))
	without := maps.Clone(now)
	delete(without, first)
	all = append(all, choice{how: "key-removed", value: without})
	if entry(first).isQuantity() {
		for _, c := range quantityChoices(entry(first)) {
			all = append(all, choice{how: c.how, value: with(first, c.value), later: c.later})
		}
	} else if _, isText := now[first].(string); isText {
		all = append(all, choice{how: "changed", value: with(first, entry(first).example())})
	}
	return append(all, choice{how: Emptied, value: map[string]any{}})
}

func objectChoices(f *field) []choice {
	now := asMap(f.value)
	if now == nil {
		set := choice{how: "set", value: f.example()}
		if len(asMap(set.value)) == 0 {
			set.later = seldomUseful
		}
		return []choice{set}
	}
	least := maps.Clone(now)
	maps.DeleteFunc(least, func(key string, _ any) bool { return !slices.Contains(f.Required, key) })
	emptied := choice{how: Emptied, value: least}
	if known := typeOf(f.schema); known != nil && known.example != "" && !f.inSample {
		return []choice{{how: "set", value: f.example()}, emptied}
	}
	emptied.later = seldomUseful
	return []choice{emptied}
}
