package initialize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/printable"
)

const (
	// maxSampleFiles is how many files are looked at.
	maxSampleFiles = 500
	// maxOtherSamples is how many objects a workload gets as other samples.
	maxOtherSamples = 30
)

// sample is a file of objects that the apiserver would accept.
type sample struct {
	path    string
	objects []*unstructured.Unstructured
}

// samples are those that an operator ships.
type samples struct {
	m   *install.Manifest
	all []sample
	// refusal says why the first file that is not among them was refused.
	refusal error
}

// findSamples reads a bundle's alm-examples, the folders of the applied files, and the project's usual folders of samples.
func findSamples(m *install.Manifest, applied []string, paths *paths) samples {
	s := samples{m: m}
	var examples []*unstructured.Unstructured
	if err := json.Unmarshal([]byte(cmp.Or(m.Examples, "[]")), &examples); err != nil {
		examples, s.refusal = nil, errors.New("the bundle's alm-examples is no JSON list of objects")
	}
	var files []string
	for i, o := range slices.DeleteFunc(examples, func(o *unstructured.Unstructured) bool { return o == nil }) {
		files = append(files, paths.save(fmt.Sprintf("sample-%d-%s.yaml", i+1, printable.Slug(o.GetKind())), asYAML(o)))
	}
	add := func(dir string, below bool) {
		_ = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || len(files) >= maxSampleFiles:
				return fs.SkipAll
			case entry.IsDir() && !below && filepath.Clean(path) != dir:
				return fs.SkipDir
			case entry.Type().IsRegular() && slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) && !strings.HasPrefix(entry.Name(), "kustomization.") &&
				!paths.outside(paths.absolute(path)) && !slices.ContainsFunc(files, sameFileAs(path)):
				files = append(files, path)
			}
			return nil
		})
	}
	for _, file := range applied {
		add(filepath.Dir(file), false)
	}
	for _, dir := range sampleFolders {
		add(dir, true)
	}
	for _, file := range files[:min(len(files), maxSampleFiles)] {
		_, objects, err := workload.Objects(nil, []string{file})
		if err == nil {
			err = checkObjects(m, objects)
		}
		if err == nil {
			s.all = append(s.all, sample{file, objects})
		} else if s.refusal == nil {
			s.refusal = fmt.Errorf("%s: %w", filepath.Base(file), err)
		}
	}
	return s
}

func sameFileAs(path string) func(other string) bool {
	info, _ := os.Stat(path)
	return func(other string) bool {
		otherInfo, _ := os.Stat(other)
		return os.SameFile(info, otherInfo)
	}
}

// mainObject returns a sample's first object that is of the operator's kinds, preferring one that has a status, or nil.
func (s samples) mainObject(one sample) *unstructured.Unstructured {
	own := slices.DeleteFunc(slices.Clone(one.objects), func(o *unstructured.Unstructured) bool { return !isOwn(s.m, o) })
	if len(own) == 0 {
		return nil
	}
	return own[max(0, slices.IndexFunc(own, func(o *unstructured.Unstructured) bool { return hasStatus(s.m, o) }))]
}

// choose returns the sample to apply, and the samples that have what it refers to. given are the objects of --given.
//
// It prefers, in this order: a kind with a status; a kind that no sample of another kind refers to, as samples do to a kind that only
// holds settings; a spec that is filled in; the fewest problems; and the first that was found.
func (s samples) choose(given []*unstructured.Unstructured) (chosen sample, needed []sample, err error) {
	referred := map[string]bool{}
	for _, one := range s.all {
		for _, o := range one.objects {
			for _, ref := range referencesIn(s.m, o) {
				referred[ref.kind] = referred[ref.kind] || ref.kind != o.GetKind()
			}
		}
	}
	var best []int
	for _, one := range s.all {
		main := s.mainObject(one)
		if main == nil {
			continue
		}
		others, present := s.provide(one, given)
		rank := []int{count(!hasStatus(s.m, main)), count(referred[main.GetKind()]), count(hasEmptySpec(main)), len(problemsOf(s.m, present, present))}
		if best == nil || slices.Compare(rank, best) < 0 {
			best, chosen, needed = rank, one, others
		}
	}
	if best == nil {
		err = errors.New("give a sample with --apply: no alm-examples and no file in " + strings.Join(sampleFolders, ", ") + " has a valid object of the operator's kinds")
		return chosen, nil, errors.Join(err, s.refusal)
	}
	return chosen, needed, nil
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func hasEmptySpec(o *unstructured.Unstructured) bool {
	spec, _ := o.Object["spec"].(map[string]any)
	return len(spec) == 0
}

// provide returns the samples that have what one refers to, in the order in which to create them, and all objects that are then present.
// It takes no sample that has an object of the applied kind, or one that is present already.
func (s samples) provide(one sample, given []*unstructured.Unstructured) (needed []sample, present []*unstructured.Unstructured) {
	present, kind := slices.Concat(one.objects, given), s.mainObject(one).GetKind()
	clashes := func(o *unstructured.Unstructured) bool {
		return o.GetKind() == kind || slices.ContainsFunc(present, func(other *unstructured.Unstructured) bool { return install.ID(o) == install.ID(other) })
	}
	for i := 0; i < len(present); i++ { // it grows
		for _, ref := range referencesIn(s.m, present[i]) {
			offers := slices.DeleteFunc(slices.Clone(s.all), func(other sample) bool {
				return !slices.ContainsFunc(other.objects, ref.isTo) || slices.ContainsFunc(other.objects, clashes)
			})
			if len(offers) == 0 || !ref.isMissing(s.m, present) {
				continue
			}
			simplest := slices.MinFunc(offers, func(a, b sample) int {
				return len(problemsOf(s.m, a.objects, a.objects)) - len(problemsOf(s.m, b.objects, b.objects))
			})
			needed, present = slices.Insert(needed, 0, simplest), append(present, simplest.objects...)
		}
	}
	return needed, present
}

// others returns the files with other specs of the applied kinds. A spec that the operator could not act on here is of no use to a trial.
func (s samples) others(applied, present []*unstructured.Unstructured) (files []string) {
	total := 0
	for _, one := range s.all {
		ofKind := slices.DeleteFunc(slices.Clone(one.objects), func(o *unstructured.Unstructured) bool {
			return !isOwn(s.m, o) || !slices.ContainsFunc(applied, func(a *unstructured.Unstructured) bool { return a.GroupVersionKind() == o.GroupVersionKind() })
		})
		differs := func(o *unstructured.Unstructured) bool {
			return !hasEmptySpec(o) && !slices.ContainsFunc(applied, func(a *unstructured.Unstructured) bool {
				return string(printable.JSON(a.Object["spec"])) == string(printable.JSON(o.Object["spec"]))
			})
		}
		if slices.ContainsFunc(ofKind, differs) && len(problemsOf(s.m, ofKind, present)) == 0 && total+len(ofKind) <= maxOtherSamples {
			files, total = append(files, one.path), total+len(ofKind)
		}
	}
	return files
}
