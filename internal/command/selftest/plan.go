package selftest

import (
	"path"
	"slices"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// soundName is the name under which the unchanged reference is listed among its variants.
const soundName = "sound"

// role says whether a subject of the selftest is a correct one or has a defect.
type role struct {
	name   string
	defect bool
}

// plan is every case of a selftest.
type plan struct {
	// base has each selected requirement once, with its sound reference.
	base  []*stage.Case
	cases []*stage.Case
	roles map[*subjectfile.File]role
}

// newPlan pairs each case of a sound reference with that reference's variants, and with the defects that it must catch.
func newPlan(suites []conformance.Suite, base []*stage.Case, defectsOnly bool) (*plan, error) {
	p := &plan{base: base, roles: map[*subjectfile.File]role{}}
	done := map[string]bool{}
	for _, first := range base {
		if done[first.Suite] {
			continue
		}
		done[first.Suite] = true
		list, err := Load(&suites[slices.IndexFunc(suites, func(s conformance.Suite) bool { return s.Name == first.Suite })])
		if err != nil {
			return nil, err
		}
		for _, defect := range list.Defects {
			p.add(first, role{name: defect.Name, defect: true}, "", func(id string) bool { return slices.Contains(defect.CaughtBy, id) })
		}
		if defectsOnly {
			continue
		}
		for _, variant := range append([]Variant{{Name: soundName}}, list.Variants...) {
			p.add(first, role{name: variant.Name}, variant.AnnotationPrefix, func(string) bool { return true })
		}
	}
	return p, nil
}

// add makes an ordinary subject of a reference with a flag, and plans the requirements that wanted accepts.
func (p *plan) add(reference *stage.Case, r role, annotationPrefix string, wanted func(id string) bool) {
	file := reference.Subject.With("variant", r.name)
	if r.defect {
		file = reference.Subject.With("defect", r.name)
	} else if r.name == soundName {
		file.Command = reference.Subject.Command
	}
	if annotationPrefix != "" {
		file.AnnotationPrefix = annotationPrefix
	}
	p.roles[file] = r
	for _, c := range p.base {
		if c.Suite == reference.Suite && wanted(c.ID()) {
			changed := *c
			changed.Subject, changed.Evidence = file, path.Join(report.EvidenceDir, c.ID()+"."+r.name)
			p.cases = append(p.cases, &changed)
		}
	}
}

// groups returns the cases of each worker. A variant has one to itself. Defects mostly wait for a timeout, so each
// suite's are spread over all workers; those of one apiserver stay together, since each needs a plane.
func (p *plan) groups(procs int) []engine.Job {
	type key struct {
		suite   string
		variant *subjectfile.File
		job     int
	}
	var groups []engine.Job
	index, jobOf := map[key]int{}, map[*subjectfile.File]int{}
	for _, c := range p.cases {
		k := key{suite: c.Suite, variant: c.Subject}
		if p.roles[c.Subject].defect {
			if _, assigned := jobOf[c.Subject]; !assigned {
				jobOf[c.Subject] = len(jobOf) % procs
			}
			k = key{suite: c.Suite, job: jobOf[c.Subject]}
		}
		if _, known := index[k]; !known {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], c)
	}
	return groups
}
