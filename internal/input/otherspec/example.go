package otherspec

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// This file makes up a value that is likely to be valid.

const (
	// OtherText is the value of a text about which nothing is known. As a reference, it names nothing.
	OtherText = "telltale-other"
	// otherImage is in a domain that never resolves.
	otherImage = "telltale.invalid/other:2"
	addedKey   = "telltale-key"
)

// These match the words of a field's name.
var (
	portName     = regexp.MustCompile(`\bports?( number)?$`)
	periodName   = regexp.MustCompile(`\b(seconds|interval|timeout|duration|period|ttl|delay)\b`)
	quantityName = regexp.MustCompile(`\b(storage|memory|cpu|capacity|(volume|disk|storage) size)$`)
)

// textsByFormat has a value for each format of a schema, and textsByName for the last word of a field's name.
var (
	textsByFormat = map[string]string{
		"byte": "dGVsbHRhbGUtb3RoZXI=", "date": "2030-01-02", "date-time": "2030-01-02T03:04:05Z", "duration": "90s", "email": "other@telltale.invalid",
		"uuid": "7e117a1e-0000-4000-8000-000000000000",
	}
	textsByName = map[string]string{"image": otherImage, "schedule": "17 3 * * *", "path": "/" + OtherText, "version": "1.2.3", "email": textsByFormat["email"]}
)

// example returns a value for the field. It does not depend on the sample's.
func (f *field) example() any {
	switch known := typeOf(f.schema); {
	case known != nil && known.example != "":
		return decode([]byte(known.example))
	case len(f.Enum) > 0:
		return decode(f.Enum[0].Raw)
	case f.Type == "boolean":
		return true
	case f.isQuantity() && strings.HasSuffix(f.words(), "cpu"):
		return "200m"
	case f.isQuantity():
		return "1Gi"
	case f.Type == "integer" || f.Type == "number" || f.XIntOrString:
		return f.exampleNumber()
	case f.Type == "string":
		return f.exampleText()
	case f.Type == "array" && f.Items != nil && f.Items.Schema != nil:
		return []any{f.firstItem().example()}
	case len(f.Properties) == 1 && f.Properties["name"].Type == "string": // a reference, whose name Kubernetes leaves optional
		return map[string]any{"name": OtherText}
	}
	return f.leastObject()
}

// leastObject returns an object with only the properties that are required and have no default.
func (f *field) leastObject() map[string]any {
	object := map[string]any{}
	for _, key := range f.Required {
		if f.Properties[key].Default == nil {
			object[key] = f.property(key).example()
		}
	}
	return object
}

func (f *field) exampleNumber() int64 {
	n := int64(2)
	if portName.MatchString(f.words()) {
		n = 8081
	} else if periodName.MatchString(f.words()) {
		n = 30
	}
	lowest, highest := f.bounds()
	return min(max(n, lowest), highest)
}

// bounds returns the least and the greatest whole number that the field takes, as far as 32 bits go.
func (f *field) bounds() (lowest, highest int64) {
	low, high := float64(math.MinInt32), float64(math.MaxInt32)
	if f.Minimum != nil {
		low = max(low, math.Ceil(*f.Minimum))
		if f.ExclusiveMinimum && low == *f.Minimum {
			low++
		}
	}
	if f.Maximum != nil {
		high = min(high, math.Floor(*f.Maximum))
		if f.ExclusiveMaximum && high == *f.Maximum {
			high--
		}
	}
	return int64(low), int64(high)
}

// exampleText returns the first of some likely texts that has the field's pattern and length.
func (f *field) exampleText() string {
	words := f.words()
	texts := []string{textsByFormat[f.Format], textsByName[words[strings.LastIndex(words, " ")+1:]]}
	if f.Format == "" && periodName.MatchString(words) {
		texts = append(texts, textsByFormat["duration"])
	} else if strings.HasSuffix(words, "pull policy") {
		texts = append(texts, "Always")
	}
	pattern, err := regexp.Compile(f.Pattern)
	for _, text := range append(texts, OtherText, "telltale", "Telltale", "TELLTALE", "90s", "1h", "1Gi", "v1.2.3", "1.2.3", "50%", "2", "/telltale", "tt") {
		length := int64(len(text))
		if text != "" && err == nil && pattern.MatchString(text) && (f.MaxLength == nil || length <= *f.MaxLength) && (f.MinLength == nil || length >= *f.MinLength) {
			return text
		}
	}
	return OtherText
}

// isQuantity reports whether the field holds an amount such as 10Gi: by the pattern that controller-gen gives that type, or by its
// value, or by its name.
func (f *field) isQuantity() bool {
	text, _ := f.value.(string)
	amount, err := resource.ParseQuantity(text)
	return strings.Contains(f.Pattern, "KMGTPE") || err == nil && amount.Format == resource.BinarySI ||
		(f.Type == "string" || f.XIntOrString) && (f.value == nil || err == nil) && quantityName.MatchString(f.words())
}

// unlike returns an item for a list that has these already. A list of objects gets a copy of the first, under another name.
func (f *field) unlike(items []any) any {
	isNew := func(value any) bool {
		return !slices.ContainsFunc(items, func(item any) bool { return fmt.Sprint(item) == fmt.Sprint(value) })
	}
	if name, named := asMap(f.value)["name"].(string); named && typeOf(f.schema) == nil {
		second := maps.Clone(asMap(f.value))
		second["name"] = name + "-2"
		return second
	}
	for _, raw := range f.Enum {
		if value := decode(raw.Raw); isNew(value) {
			return value
		}
	}
	value := f.example()
	if n, isNumber := value.(int64); isNumber {
		for !isNew(n) {
			n++
		}
		return n
	}
	return value
}
