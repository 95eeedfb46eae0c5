package report

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// run is the inputs that together ran one selection on one version and plane: all its shards, or one whole report.
type run struct {
	kubernetes, plane string
	inputs            []input
}

var (
	exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+`)
	minorVersion = regexp.MustCompile(`\d+\.\d+`)
)

// versionUncertain reports whether the input ended before it knew its exact version. It then states no version, or the one that it
// meant to get, whose patch release may differ from that of the other shards.
func (in input) versionUncertain() bool {
	told := slices.ContainsFunc(in.Results, func(r Result) bool { return exactVersion.MatchString(r.Kubernetes) })
	return !told && (in.Verdict == VerdictError || len(in.Results) == 0)
}

// shard is 1/1 for a whole report.
func (in input) shard() Shard {
	if in.Shard == nil {
		return Shard{Index: 1, Count: 1}
	}
	return *in.Shard
}

// assemble sorts inputs into runs, whatever their order, and refuses a run that is not whole.
func assemble(inputs []input) ([]*run, error) {
	// Inputs with the most exact version are assigned first.
	doubt := func(in input) int {
		switch {
		case !in.versionUncertain():
			return 0
		case in.Kubernetes != "":
			return 1
		}
		return 2
	}
	slices.SortFunc(inputs, func(a, b input) int {
		return cmp.Or(cmp.Compare(doubt(a), doubt(b)), cmp.Compare(a.Kubernetes, b.Kubernetes), cmp.Compare(a.Plane, b.Plane),
			cmp.Compare(a.shard().Selection, b.shard().Selection), cmp.Compare(a.shard().Index, b.shard().Index), cmp.Compare(a.dir, b.dir))
	})
	var runs []*run
	for _, in := range inputs {
		var home *run
		var twin *input
		for _, r := range runs {
			if in.Shard == nil || !r.mayHold(in) {
				continue
			}
			if other := r.shard(in.Shard.Index); other != nil {
				twin = other
			} else if home == nil || r.kubernetes == in.Kubernetes && home.kubernetes != in.Kubernetes {
				home = r
			}
		}
		switch {
		case home != nil:
			home.adopt(in)
		case twin != nil && !in.versionUncertain():
			return nil, fmt.Errorf("%s is doubled: it is in %s and in %s", in.title(), twin.dir, in.dir)
		default:
			runs = append(runs, &run{in.Kubernetes, in.Plane, []input{in}})
		}
	}
	var problems []error
	for _, r := range runs {
		problems = append(problems, r.check(runs))
	}
	return runs, errors.Join(problems...)
}

func (r *run) mayHold(in input) bool {
	first := r.inputs[0].shard()
	return first.Count == in.shard().Count && first.Selection == in.shard().Selection && r.mayBeWhere(in)
}

func (r *run) mayBeWhere(in input) bool {
	if in.Plane != r.plane {
		return false
	}
	minor := minorVersion.FindString(in.Kubernetes)
	return in.Kubernetes == r.kubernetes || in.versionUncertain() && (minor == "" || minor == minorVersion.FindString(r.kubernetes))
}

// adopt adds a shard, which from now on goes by the run's version.
func (r *run) adopt(in input) {
	for i := range in.Results {
		if in.Results[i].Kubernetes == in.Kubernetes {
			in.Results[i].Kubernetes = r.kubernetes
		}
	}
	in.Kubernetes = r.kubernetes
	r.inputs = append(r.inputs, in)
}

func (r *run) shard(index int) *input {
	for i, in := range r.inputs {
		if in.shard().Index == index {
			return &r.inputs[i]
		}
	}
	return nil
}

// check says what the run lacks, looking among all runs for the cause.
func (r *run) check(all []*run) error {
	first := r.inputs[0]
	count := first.shard().Count
	if len(r.inputs) == count {
		if slices.ContainsFunc(r.inputs, func(in input) bool { return len(in.Results) > 0 || in.Verdict == VerdictError }) {
			return nil
		}
		return fmt.Errorf("%s has no results: its run selected nothing", first.dir)
	}
	for _, other := range all {
		if other == r || !other.mayBeWhere(first) || other.inputs[0].Shard == nil {
			continue
		}
		if twin := other.shard(first.Shard.Index); twin != nil && other.mayHold(first) && len(other.inputs) == count {
			return fmt.Errorf("%s is doubled, or the rest of its run is missing: it is in %s and in %s", first.title(), twin.dir, first.dir)
		}
	}
	var missing []string
	for index := 1; index <= count; index++ {
		if r.shard(index) == nil {
			missing = append(missing, fmt.Sprintf("%d/%d", index, count))
		}
	}
	text := fmt.Sprintf("%s (%s) is missing shard %s", first.dir, first.title(), strings.Join(missing[:min(len(missing), 10)], ", "))
	if len(missing) > 10 {
		text += fmt.Sprintf(" and %d more", len(missing)-10)
	}
	for _, other := range all {
		if o := other.inputs[0]; o.Shard != nil && other.mayBeWhere(first) && !other.mayHold(first) {
			if o.Telltale != first.Telltale {
				return fmt.Errorf("%s; it is by telltale %s, and %s is by %s, which may divide the work differently: run every shard with the same release and flags",
					text, first.Telltale, o.dir, o.Telltale)
			}
			return fmt.Errorf("%s; %s is of a different selection: give every shard the same subjects, suites, level, focus and count", text, o.dir)
		}
	}
	return errors.New(text)
}
