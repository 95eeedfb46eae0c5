package otherspec

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file goes through the fields of a spec, and ranks their changes.

// maxDepth is how many keys may lead to a field that the sample lacks.
const maxDepth = 6

// What adds to the rank of a change. So each of the operator's own fields gets one change before any gets a third.
const (
	// perEarlierChange counts for each change of the same field that comes before it.
	perEarlierChange = 2
	// perAbsentParent counts for each object around the field that the sample lacks.
	perAbsentParent = 1
	// perEmbeddedType counts for each of Kubernetes' own types around the field, and for each earlier field of the same type that is no deeper.
	perEmbeddedType = 3
	// ofGiven counts for a field of a given object, which is not what the workload is about.
	ofGiven = 2
	// bonusInSample is taken off for a field that the sample has, since the subject is known to use it.
	bonusInSample = 1
)

// fixedAtCreation matches a description which says that a field is not meant to be changed.
var fixedAtCreation = regexp.MustCompile(`(?i)\bimmutable\b|\b(cannot|can't|can not|must not) be (changed|modified|updated)\b|\bonly\b[^.]{0,40}\b(creation|first created)\b`)

// walker collects the changes of one object.
type walker struct {
	object *unstructured.Unstructured
	// isGiven says that the object is one of given.
	isGiven bool
	given   []*unstructured.Unstructured
	// prefix comes before the path of each field.
	prefix string
	// depths has those of the fields so far that the sample lacks, by the name of their embedded type.
	depths  map[string][]int
	changes []record.SpecChange
}

// place is what the fields around a field pass on to it.
type place struct {
	rank int
	// embedded says that it is inside one of Kubernetes' own types, and fixed that it is not meant to be changed.
	embedded, fixed bool
}

func (w *walker) visit(spec *field) {
	var at place
	if w.isGiven {
		at.rank = ofGiven
	}
	w.visitProperties(spec, at)
}

func (w *walker) visitProperties(f *field, at place) {
	for _, key := range slices.Sorted(maps.Keys(f.Properties)) {
		inner := f.property(key)
		wanted := !at.embedded || len(inner.others) > 0 || typeOf(f.schema) == nil || slices.Contains(typeOf(f.schema).alsoTry, key)
		if (inner.inSample || wanted && len(inner.keys()) <= maxDepth) && !inner.isAddress() {
			w.visitField(inner, at)
		}
	}
}

func (w *walker) visitField(f *field, at place) {
	// The descriptions in a pod's spec are about pods, and not about their template.
	at.fixed = at.fixed || !at.embedded && fixedAtCreation.MatchString(f.Description)
	inner := f
	if f.Items != nil && f.Items.Schema != nil {
		inner = f.firstItem()
	}
	known := typeOf(inner.schema)
	if known != nil && !f.inSample {
		for _, depth := range w.depths[known.name] {
			if depth <= len(f.keys()) {
				at.rank += perEmbeddedType
			}
		}
		w.depths[known.name] = append(w.depths[known.name], len(f.keys()))
	}
	w.add(f, at)
	if known != nil {
		at.rank, at.embedded = at.rank+perEmbeddedType, true
	}
	if !inner.inSample {
		at.rank += perAbsentParent
	}
	w.visitProperties(inner, at)
}

// add adds the changes of a field. It leaves out those that repeat an earlier one, or would point the subject at another address.
func (w *walker) add(f *field, at place) {
	if f.inSample {
		at.rank -= bonusInSample
	}
	tried := []string{string(printable.JSON(f.value))}
	for _, c := range w.choices(f) {
		text := string(printable.JSON(c.value))
		operations := []operation{{Op: "remove", Path: f.pointer()}}
		if c.value != nil {
			operations = f.set(c.value)
		}
		if slices.Contains(tried, text) || !slices.Equal(addressesIn(c.value), addressesIn(f.value)) || w.addsAddress(operations) {
			continue
		}
		w.changes = append(w.changes, record.SpecChange{
			Object: patternOf(w.object), Patch: string(printable.JSON(operations)), Field: w.prefix + strings.Join(f.keys(), "."), How: c.how, Variant: c.variant,
			Rank: at.rank + perEarlierChange*(len(tried)-1) + c.later, NoUpdate: at.fixed, Given: w.isGiven,
		})
		tried = append(tried, text)
	}
}
