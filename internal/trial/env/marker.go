package env

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
)

// keptOutput is how many bytes of a process's output a record has from the fault's first hit on, and as many from the end.
const keptOutput = 512 << 10

// marker turns what was seen into the parts of a record, with marks in place of secrets. A record is made many times a
// second, so it marks each thing once.
type marker struct {
	session *stage.Session
	key     string
	objects *Objects
	// final is set for the whole record, which also has the output of a process that still runs.
	final bool
	// err is the first error in evaluating the workload's condition.
	err error

	texts, identifiers map[string]string
	sightings          map[string][]record.Sighting
	versions           map[*unstructured.Unstructured]record.Version
	processes          map[*launch]record.Process
	// latest has the version of each object that was marked last.
	latest map[types.UID]record.Version
}

func newMarker(s *stage.Session, key string, objects *Objects) *marker {
	return &marker{
		session: s, key: key, objects: objects, texts: map[string]string{}, identifiers: map[string]string{},
		sightings: map[string][]record.Sighting{},
		versions:  map[*unstructured.Unstructured]record.Version{}, processes: map[*launch]record.Process{}, latest: map[types.UID]record.Version{},
	}
}

// finish returns a marker for the whole record.
func (m *marker) finish() *marker {
	last := newMarker(m.session, m.key, m.objects)
	last.final = true
	return last
}

func memoize[K comparable, V any](made map[K]V, key K, build func(K) V) V {
	value, known := made[key]
	if !known {
		value = build(key)
		made[key] = value
	}
	return value
}

func (m *marker) text(text string) string { return memoize(m.texts, text, m.session.Secrets.String) }

func (m *marker) identifier(name string) string {
	return memoize(m.identifiers, name, m.session.Secrets.Identifier)
}

func (m *marker) version(o Object) record.Version {
	return memoize(m.versions, o.Unstructured, func(raw *unstructured.Unstructured) record.Version {
		raw = raw.DeepCopy()
		m.session.Secrets.LearnMade(raw)
		v := record.Version{Ref: o.Ref()}
		if slices.ContainsFunc(m.objects.Applied, func(applied Object) bool {
			return applied.Resource == o.Resource && applied.GetNamespace() == v.Namespace && applied.GetName() == v.Name
		}) {
			var err error
			v.Done, v.WhyNot, err = m.objects.Done.Holds(raw)
			m.err = cmp.Or(m.err, err)
		}
		v.Foreign = dropKubernetesWork(raw)
		for _, field := range slices.Sorted(maps.Keys(raw.Object)) {
			for _, s := range m.find(func() string { return string(printable.JSON(raw.Object[field])) }) {
				s.Field = field
				v.Secrets = append(v.Secrets, s)
			}
		}
		v.Name, v.WhyNot, v.Content = m.identifier(v.Name), m.text(v.WhyNot), m.session.Secrets.Object(raw, m.key)
		share(v.Content, m.latest[v.UID].Content)
		m.latest[v.UID] = v
		return v
	})
}

// find looks for secrets in the whole record only: no step waits for one.
func (m *marker) find(text func() string) []record.Sighting {
	if !m.final {
		return nil
	}
	return memoize(m.sightings, text(), m.session.Secrets.Find)
}

func (m *marker) event(raw events.Event, e record.Event) record.Event {
	e.Reason, e.Message, e.About.Name, e.Secrets = m.text(raw.Reason), m.text(raw.Message), m.identifier(e.About.Name), m.find(raw.String)
	return e
}

func (m *marker) process(l *launch, at func(time.Time) record.Time, fired record.Time) record.Process {
	if l.ended == 0 && !m.final {
		return record.Process{Program: l.program.Name(), Began: l.began}
	}
	return memoize(m.processes, l, func(l *launch) record.Process {
		p := record.Process{Program: l.program.Name(), Began: l.began, Secrets: m.find(l.Output.String)}
		if l.unexpected {
			exit := l.Exit()
			p.Exit = &record.Exit{At: l.ended, Code: exit.Code, Signal: int(exit.Signal), Flooded: exit.Flooded > 0, Summary: m.text(l.ExitSummary())}
		}
		lines, mark := l.Output.All(), m.session.Secrets.Lines()
		head, rest := keptOutput, 0
		for _, line := range lines {
			rest += len(line.Text) + 1
		}
		for _, line := range lines {
			early := at(line.Time) >= fired && head > 0
			rest -= len(line.Text) + 1
			if early || rest < keptOutput {
				p.Output = append(p.Output, record.Line{At: at(line.Time), Text: printable.Cut(mark(line.Text), keptOutput)})
			}
			if early {
				head -= len(line.Text) + 1
			}
		}
		return p
	})
}
