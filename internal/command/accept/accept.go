// Package accept is telltale accept: it writes a sweep's findings into the workload file, and leaves the rest of that file as it is.
package accept

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/renameio/v2"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/sweep"
)

// Options are the arguments and the flags of telltale accept.
type Options struct {
	Sweep string
	// Findings are ids of findings or of their members. None stands for all new findings.
	Findings []string
	Why      string
	// Workload, if set, is where the sweep's workload file is now.
	Workload string
}

// Run writes the findings into their workloads. It writes none until it has checked them all.
func Run(o Options, stdout io.Writer) error {
	o.Why = strings.TrimSpace(o.Why)
	if o.Why == "" {
		return errors.New("--why must give a reason")
	} else if !utf8.ValidString(o.Why) || strings.ContainsFunc(o.Why, func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) }) {
		return errors.New("--why must be UTF-8 text with no control characters")
	}
	o.Sweep = report.SweepIn(o.Sweep)
	r, err := report.Read(o.Sweep)
	if err != nil {
		return err
	}
	chosen, err := o.choose(r)
	if err != nil {
		return err
	} else if len(chosen) == 0 {
		_, err := fmt.Fprintf(stdout, "the sweep in %s has no new findings\n", printable.Line(o.Sweep))
		return err
	}
	changes, err := o.prepare(chosen)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if err := c.write(); err != nil {
			return err
		}
		if _, err := fmt.Fprintln(stdout, printable.Text(strings.Join(c.said, "\n"))); err != nil {
			return err
		}
	}
	return nil
}

// finding is an id to accept.
type finding struct {
	// id is without the workload's name. file is the workload's, as the sweep was given it.
	id, workload, file string
}

// choose returns the ids that the arguments name. A finding's id stands for those of its members that the sweep has not accepted.
func (o Options) choose(r *report.Report) (chosen []finding, err error) {
	if !r.Sweep {
		return nil, fmt.Errorf("%s has the report of no sweep; report.html there shows how to accept a requirement's failure", o.Sweep)
	}
	var known []string
	unmatched := slices.Clone(o.Findings)
	for _, result := range r.Results {
		if len(result.Trials) == 0 {
			continue
		}
		name, own, _ := strings.Cut(result.ID, "/")
		members := append([]string{own}, result.Members...)
		known = append(known, members...)
		for _, id := range members {
			names := func(argument string) bool { return strings.TrimPrefix(argument, name+"/") == id }
			unmatched = slices.DeleteFunc(unmatched, names)
			var ids []string
			switch named := slices.ContainsFunc(o.Findings, names) || len(o.Findings) == 0 && result.Outcome == report.Failed && id == own; {
			case !named:
			case id != own:
				ids = []string{id}
			case result.Accept != nil:
				ids = result.Accept.IDs
			default:
				ids = members
			}
			for _, id := range ids {
				chosen = append(chosen, finding{id, name, result.WorkloadFile()})
			}
		}
	}
	if len(unmatched) > 0 && len(known) == 0 {
		return nil, fmt.Errorf("the sweep in %s has no findings", o.Sweep)
	} else if len(unmatched) > 0 {
		return nil, fmt.Errorf("in %s: %s", o.Sweep, yamlfile.Unknown("finding", unmatched[0], known))
	}
	return chosen, nil
}

// change is what is to become of one workload file.
type change struct {
	// path has no symbolic link, so that the rename replaces the file and not a link to it.
	path string
	// content is nil if the file has all the findings already.
	content []byte
	said    []string
}

func (o Options) prepare(chosen []finding) (changes []*change, err error) {
	byWorkload := map[string][]finding{}
	for _, f := range chosen {
		if !slices.ContainsFunc(byWorkload[f.workload], func(other finding) bool { return other.id == f.id }) {
			byWorkload[f.workload] = append(byWorkload[f.workload], f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byWorkload)) {
		c, err := o.edit(o.locate(byWorkload[name][0].file), byWorkload[name])
		if err != nil {
			return nil, err
		} else if slices.ContainsFunc(changes, func(other *change) bool { return other.path == c.path }) {
			return nil, fmt.Errorf("the findings are of several workloads, and %s can be only one of them: name the findings of one", c.path)
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// locate prefers the path that the sweep was given, which also fits another checkout, to the absolute one in its records.
func (o Options) locate(given string) string {
	if o.Workload != "" {
		return o.Workload
	} else if _, err := os.Stat(given); err == nil {
		return given
	} else if absolute, err := sweep.WorkloadFile(o.Sweep); err == nil {
		return absolute
	}
	return given
}

// edit works out the new content of a workload. It does not read the files that the workload names, which may not have been built.
func (o Options) edit(source string, findings []finding) (*change, error) {
	data, err := yamlfile.Read(source, yamlfile.MaxSize)
	if err != nil {
		return nil, fmt.Errorf("reading the workload: %w\nif it has moved, give it with --workload", err)
	}
	w, name := &workload.File{}, findings[0].workload
	document, err := yamlfile.Decode(source, workload.Kind, data, w)
	if err != nil {
		return nil, err
	} else if err := (workload.Reader{Setting: &w.Setting, Document: document, Source: source}).Header(workload.Kind); err != nil {
		return nil, err
	} else if w.Name != "" && w.Name != name {
		return nil, fmt.Errorf("%s is the workload %s, but the finding %s is of %s: give that one with --workload", source, w.Name, findings[0].id, name)
	}
	c := &change{}
	c.path, err = filepath.EvalSymlinks(source)
	if err != nil {
		return nil, err
	}
	var globs []string
	for _, f := range findings {
		if ruleName, _, _ := strings.Cut(f.id, "."); !slices.Contains(rule.Names(), ruleName) {
			return nil, fmt.Errorf("%s is of a rule that this telltale does not have", f.id)
		} else if entry, _ := w.Accepted.Find(name, f.id); entry != "" {
			c.said = append(c.said, fmt.Sprintf("%s already accepts %s", source, f.id))
			continue
		}
		globs, c.said = append(globs, match.StarsOnly(f.id)), append(c.said, fmt.Sprintf("%s now accepts %s", source, f.id))
	}
	if len(globs) == 0 {
		return c, nil
	}
	c.content, err = insert(data, globs, o.Why)
	if err != nil {
		return nil, fmt.Errorf("%s is unchanged: %w", source, err)
	} else if len(c.content) > yamlfile.MaxSize {
		return nil, fmt.Errorf("%s is unchanged: it would be larger than the limit of %d MiB", source, yamlfile.MaxSize>>20)
	} else if info, err := os.Stat(c.path); err != nil || !info.Mode().IsRegular() || info.Mode().Perm()&0o200 == 0 {
		return nil, fmt.Errorf("%s is unchanged: it is read-only, or not a regular file", source)
	}
	return c, nil
}

// write replaces the file by rename, and keeps its permissions.
func (c *change) write() error {
	if c.content == nil {
		return nil
	} else if err := renameio.WriteFile(c.path, c.content, 0o644, renameio.WithTempDir(filepath.Dir(c.path))); err != nil {
		return fmt.Errorf("%s is unchanged: %w", c.path, err)
	}
	return nil
}
