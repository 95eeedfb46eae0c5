package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/rule"
)

// Merge joins the reports in dirs, which may be shards of a run and runs on different versions and planes. It prepares
// out, copies the evidence there and returns the joined report, for Write. It refuses, before it touches out, a shard
// that is missing or doubled, shards of different selections, and a result that is there twice.
func Merge(dirs []string, out string) (*Report, error) {
	inputs, err := readInputs(dirs, out)
	if err != nil {
		return nil, err
	}
	runs, err := assemble(inputs)
	if err != nil {
		return nil, err
	}
	if err := refuseDoubles(runs); err != nil {
		return nil, err
	}
	if err := Prepare(out); err != nil {
		return nil, err
	}
	merged := &Report{Command: MergeCommand, Sweep: !slices.ContainsFunc(inputs, func(in input) bool { return !in.Sweep })}
	merged.Workloads = map[string]string{}
	var versions, planes, releases []string
	for n, run := range runs {
		versions, planes = append(versions, run.kubernetes), append(planes, run.plane)
		folder := fmt.Sprintf("%d-%s", n+1, unsafeInName.ReplaceAllString(run.kubernetes+"-"+run.plane, "_"))
		for _, in := range run.inputs {
			releases = append(releases, in.Telltale)
			merged.absorb(in, out, path.Join(EvidenceDir, folder[:min(len(folder), 80)]))
		}
	}
	merged.Kubernetes, merged.Plane, merged.Telltale = list(versions), list(planes), list(releases)
	merged.NotRun = slices.Compact(slices.Sorted(slices.Values(merged.NotRun)))
	planned := map[string]bool{}
	merged.Plan = slices.DeleteFunc(merged.Plan, func(t Trial) (again bool) {
		again, planned[t.ID] = planned[t.ID], true
		return again
	})
	merged.Results = joinFindings(merged.Results)
	merged.Conclude()
	return merged, nil
}

// joinFindings makes one result of a finding that several shards have: the worst, with the trials and members of all.
func joinFindings(results []Result) (joined []Result) {
	findings := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return !r.finding() })
	joined = slices.DeleteFunc(results, Result.finding)
	for _, group := range rule.Group(findings, Result.identity) {
		joined = append(joined, joinGroup(group))
	}
	slices.SortStableFunc(joined, func(a, b Result) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Subject, b.Subject)) })
	return joined
}

func joinGroup(group []Result) Result {
	slices.SortStableFunc(group, func(a, b Result) int { return cmp.Compare(a.ID, b.ID) })
	worst := group[0]
	var trials, members, toAccept []string
	for _, r := range group {
		if r.Outcome.worse(worst.Outcome) || r.Outcome == worst.Outcome && r.Starved {
			worst = r
		}
		trials, members = append(trials, r.Trials...), append(members, r.members()...)
		if r.Accept != nil {
			toAccept = append(toAccept, r.Accept.IDs...)
		}
	}
	distinct := func(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }
	worst.Trials = distinct(trials)
	if len(distinct(members)) > 1 {
		worst.Members = distinct(members)
	}
	if worst.Accept != nil {
		// The command names a shard's folder, in which the finding may have fewer members.
		worst.Accept.IDs, worst.Accept.Command = distinct(toAccept), nil
	}
	return worst
}

// identity keeps the findings of different workloads, subjects, versions and planes apart. One that is not confirmed is not joined
// with others by its symptom, since an accepted one would hide it.
func (r Result) identity() (identity rule.Identity) {
	where := fmt.Sprintf("%q ", []string{r.suite(), r.Subject, r.Kubernetes, r.Plane})
	for _, id := range r.members() {
		identity.IDs = append(identity.IDs, where+id)
	}
	identity.Stack = rule.StackKey(fmt.Sprint(where, r.Sentence, r.Outcome == Skipped), r.Fix, r.Source)
	if r.Symptom != "" {
		identity.Symptom = fmt.Sprint(where, r.Symptom, r.Outcome == Skipped)
	}
	return identity
}

func (r Result) members() []string {
	return append(slices.Clip(r.Members), strings.TrimPrefix(r.ID, r.suite()+"/"))
}

var unsafeInName = regexp.MustCompile(`[^\w.-]+`)

// input is one report to merge.
type input struct {
	*Report
	dir string
}

func readInputs(dirs []string, out string) ([]input, error) {
	if len(dirs) == 0 {
		return nil, errors.New("there is nothing to merge")
	}
	if err := RefuseOverwriting(dirs, out); err != nil {
		return nil, err
	}
	var inputs []input
	seen := map[string]string{}
	for _, dir := range dirs {
		r, err := Read(dir)
		if err != nil {
			return nil, err
		}
		from := resolve(dir)
		if first, ok := seen[from]; ok {
			return nil, fmt.Errorf("%s is doubled: %s and %s are one folder", input{r, dir}.title(), first, dir)
		}
		seen[from] = dir
		inputs = append(inputs, input{r, dir})
	}
	return inputs, nil
}

// RefuseOverwriting returns an error if a folder that is to be merged is the output folder, or among its evidence or records.
func RefuseOverwriting(dirs []string, out string) error {
	for _, dir := range dirs {
		if resolve(dir) == resolve(out) || inEvidence(dir, out) {
			return fmt.Errorf("writing to %s would overwrite %s, which is to be merged: choose another output folder", out, dir)
		}
	}
	return nil
}

// inEvidence reports whether a folder is among the evidence or the records of an output folder.
func inEvidence(dir, out string) bool {
	const slash = string(filepath.Separator)
	return slices.ContainsFunc([]string{EvidenceDir, record.Dir}, func(name string) bool {
		return strings.HasPrefix(resolve(dir)+slash, filepath.Join(resolve(out), name)+slash)
	})
}

// resolve gives a folder one name, however it is reached. One that does not exist cannot be an input, so its name does
// not matter.
func resolve(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	return dir
}

// title names the input by what it ran.
func (in input) title() string {
	title := "the run"
	if in.Shard != nil {
		title = fmt.Sprintf("shard %d/%d", in.Shard.Index, in.Shard.Count)
	}
	if where := place(in.Kubernetes, in.Plane); where != "" {
		title += " of " + where
	}
	return title
}

// refuseDoubles finds a requirement with two results for one subject in one place.
func refuseDoubles(runs []*run) error {
	type key struct{ id, subject, where string }
	seen := map[key]string{}
	for _, run := range runs {
		for _, in := range run.inputs {
			if in.versionUncertain() && !exactVersion.MatchString(in.Kubernetes) {
				continue // two of these may be different versions
			}
			for _, result := range in.Results {
				if len(result.Trials) > 0 && in.Shard != nil {
					continue // the trials of several shards can show one finding
				}
				k := key{result.ID, result.Subject, place(cmp.Or(result.Kubernetes, in.Kubernetes), cmp.Or(result.Plane, in.Plane))}
				if first, ok := seen[k]; ok && first != in.dir {
					return fmt.Errorf("the result of %s for %s is doubled: it is in %s and in %s", k.id, k.where, first, in.dir)
				}
				seen[k] = in.dir
			}
		}
	}
	return nil
}

// absorb adds an input to r, and copies its evidence to folder, which is relative to out.
func (r *Report) absorb(in input, out, folder string) {
	if !in.Started.IsZero() && (r.Started.IsZero() || in.Started.Before(r.Started)) {
		r.Started = in.Started
	}
	r.Seconds = max(r.Seconds, in.Seconds)
	r.NotRun, r.Plan = append(r.NotRun, in.NotRun...), append(r.Plan, in.Plan...)
	// A flag that one input was run with must not turn another input's partial verdict into a failure.
	r.FailOnPartial = r.FailOnPartial || in.FailOnPartial && in.partial()
	if in.Interrupted {
		r.Interrupted = true
		r.Errors = append(r.Errors, in.title()+" was interrupted")
	}
	for _, text := range in.Errors {
		r.Errors = append(r.Errors, in.title()+": "+text)
	}
	if len(in.endings()) > 0 {
		r.OutOfBudget, r.Resume = r.OutOfBudget || in.OutOfBudget, append(r.Resume, in.Resume...)
	}
	maps.Copy(r.Workloads, in.Workloads)
	for _, result := range in.Results {
		r.Results = append(r.Results, r.adopt(result, in, out, folder))
	}
	for _, result := range in.FindingTrials {
		r.FindingTrials = append(r.FindingTrials, r.adopt(result, in, out, folder))
	}
}

// adopt copies the evidence of an input's result, and returns the result as r has it.
func (r *Report) adopt(result Result, in input, out, folder string) Result {
	result.Kubernetes, result.Plane = cmp.Or(result.Kubernetes, in.Kubernetes), cmp.Or(result.Plane, in.Plane)
	if from := result.Evidence; from != "" {
		result.Evidence = ""
		to := path.Join(folder, strings.TrimPrefix(from, EvidenceDir+"/"))
		if entries, err := readEvidence(in.dir, from); err != nil {
			result.Notes = append(result.Notes, "evidence was not copied: it is missing, damaged or outside its report's folder")
		} else if err := evidence.Write(filepath.Join(out, filepath.FromSlash(to)), entries); err != nil {
			r.Errors = append(r.Errors, fmt.Sprintf("copying the evidence of %s: %v", result.ID, err))
		} else {
			result.Evidence = to
		}
	}
	return result
}

// readEvidence follows no path or link that leaves dir.
func readEvidence(dir, folder string) ([]evidence.Entry, error) {
	if !fs.ValidPath(folder) {
		return nil, fs.ErrInvalid
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return evidence.ReadFS(root.FS(), folder)
}
