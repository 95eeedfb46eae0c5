package sweep

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
)

// This file reads a sweep's saved files, and migrates those of format 1. There a record had one fault, which its trial described.

// trial1 is a trial as format 1 has it.
type trial1 struct {
	Name, Fault string
	record.Site
}

// record1 is a record of format 1.
type record1 struct {
	record.Record
	Trial  trial1
	Fired  record.Time
	Victim record.Ref
}

// entry1 is an entry of format 1.
type entry1 struct {
	Trial  trial1
	Replay int
	Result report.Result
}

// index1 is an index of format 1.
type index1 struct {
	index
	Entries []entry1
}

// load reads a saved file. If it has format 1, it is read as the type Old and then migrated.
func load[T, Old any](dir, name string, migrate func(*Old) (*T, error)) (content *T, err error) {
	data, format, err := record.LoadWithFormat[json.RawMessage](dir, name)
	if err != nil {
		return nil, err
	}
	if format == record.Format {
		content = new(T)
		err = kjson.Unmarshal(*data, content) // which keeps an object's whole numbers whole
	} else {
		old := new(Old)
		err = kjson.Unmarshal(*data, old)
		if err == nil {
			content, err = migrate(old)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the record %s in %s: it is damaged: %w", name, dir, err)
	}
	return content, nil
}

func loadIndex(dir string) (*index, error) {
	return load(dir, indexName, func(old *index1) (*index, error) {
		for _, e := range old.Entries {
			old.index.Entries = append(old.index.Entries, e.migrate())
		}
		return &old.index, nil
	})
}

func loadEntry(dir, name string) (*entry, error) {
	return load(dir, name, func(old *entry1) (*entry, error) { return old.migrate(), nil })
}

func (e entry1) migrate() *entry {
	return &entry{Run: rule.Run{Trial: e.Trial.Name, Clean: e.Trial.Fault == "", Replay: e.Replay}, Result: e.Result}
}

// loadRecord reads the record of a run of a sweep that had these terms.
func loadRecord(dir, name string, terms analysis.Terms) (*record.Record, error) {
	return load(dir, name, func(old *record1) (*record.Record, error) { return old.migrate(terms) })
}

func (old *record1) migrate(terms analysis.Terms) (*record.Record, error) {
	r, t := &old.Record, old.Trial
	r.Name = t.Name
	for i, request := range r.Requests { // format 1 does not tell a live list from an informer's
		r.Requests[i].Informer = request.IsListOrWatch()
	}
	if t.Fault == "" {
		return r, nil
	}
	spec := scenario.FaultOn(t.Call)
	spec.Effect, spec.Target, spec.Nth, spec.Object = t.Fault, t.Target, t.Nth, scenario.Pattern(strings.TrimSpace(t.Object.String()))
	if fault.Of(spec) == nil {
		return nil, fmt.Errorf("it has the unknown fault %q", t.Fault)
	}
	f := fault.Describe(spec, t.Phase, t.Place, 1)
	f.Site, f.Fired, f.Victim = t.Site, old.Fired, old.Victim
	if f.Lag > 0 {
		f.Lag = terms.Lag
	}
	if t.Phase == record.Remake {
		f.Lag *= 3
	}
	for _, s := range r.Steps {
		switch s.Action {
		case record.Inject:
			f.Injected = s.Began
		case record.Lift:
			f.Lifted = s.Began
		}
	}
	if f.Kind == fault.Stale.Name && !slices.ContainsFunc(r.Requests, func(request record.Request) bool { return request.Injected }) {
		f.Fired = 0 // format 1 has the time of its step here, even if no list was served
	}
	r.Faults = []record.Fault{f}
	for i := range r.Requests {
		if r.Requests[i].Injected {
			r.Requests[i].Fault = 1
		}
	}
	return r, nil
}
