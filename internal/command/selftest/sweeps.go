package selftest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/telltale/telltale/internal/command/pin"
	"github.com/telltale/telltale/internal/command/run"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/sweep"
)

func loadDefects(path string) ([]Defect, error) {
	data, err := yamlfile.Read(path, yamlfile.MaxSize)
	if err != nil {
		return nil, err
	}
	var list List
	_, err = yamlfile.Decode(path, "", data, &list)
	if err == nil && len(list.Defects) == 0 {
		err = fmt.Errorf("%s lists no defects", path)
	}
	return list.Defects, err
}

// Sweeps sweeps the references with each listed defect, or just the named ones, and fails unless each gives its findings,
// and the first of them, once pinned, fails with the defect and passes without.
// With whole it runs the whole plan, and not just the trials that the list names.
func Sweeps(ctx context.Context, suites []conformance.Suite, o sweep.Options, list string, names []string, whole bool, stdout io.Writer) (int, error) {
	defects, err := loadDefects(list)
	if err := errors.Join(err, o.Check()); err != nil {
		return report.ExitUsage, err
	}
	var known []string
	for _, d := range defects {
		known = append(known, d.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return report.ExitUsage, errors.New(yamlfile.Unknown("defect", name, known))
		}
	}
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(o.Procs)
	if whole {
		group.SetLimit(1)
	}
	status := report.ExitOK
	for _, d := range defects {
		if len(names) > 0 && !slices.Contains(names, d.Name) {
			continue
		}
		o := o
		o.Unannotated = true
		o.Workload, o.Defect, o.Out = filepath.Join(filepath.Dir(list), d.Workload), d.Name, filepath.Join(o.Out, d.Name)
		if !whole {
			o.Focus, o.Procs = d.Focus, 1
		}
		group.Go(func() error {
			ending, line := d.prove(ctx, suites, o)
			mu.Lock()
			defer mu.Unlock()
			status = max(status, ending)
			_, err := fmt.Fprintln(stdout, line)
			return err
		})
	}
	err = group.Wait()
	return status, err
}

// prove sweeps the reference with the defect and pins the finding. It returns an exit status, and the line to print.
func (d Defect) prove(ctx context.Context, suites []conformance.Suite, o sweep.Options) (status int, line string) {
	var output bytes.Buffer
	status, err := sweep.Run(ctx, conformance.Catalog(suites), o, &output)
	ids, verdict, found := strings.Join(d.CaughtBy, " "), "NOT FOUND ", false
	if err == nil && status == report.ExitFailed {
		found, err = d.foundIn(o.Out)
	}
	if found {
		output.Reset()
		err = d.provePin(ctx, suites, o, &output)
		if err == nil {
			return report.ExitOK, fmt.Sprintf("found      %-28s %s", d.Name, ids)
		}
		verdict = "NOT PINNED"
	}
	if err != nil {
		output.WriteString(err.Error())
	}
	return max(status, report.ExitFailed), fmt.Sprintf("%s %-28s %s%s", verdict, d.Name, ids, strings.ReplaceAll("\n"+output.String(), "\n", "\n    "))
}

// foundIn reports whether the report in dir has each finding that the defect must cause.
func (d Defect) foundIn(dir string) (bool, error) {
	r, err := report.Read(dir)
	if err != nil {
		return false, err
	}
	for _, id := range d.CaughtBy {
		if !slices.ContainsFunc(r.Results, func(result report.Result) bool { return result.ID == id && result.Catches() }) {
			return false, nil
		}
	}
	return len(d.CaughtBy) > 0, nil
}

// provePin pins the first finding, and returns an error unless that scenario fails with the defect and passes without it.
func (d Defect) provePin(ctx context.Context, suites []conformance.Suite, o sweep.Options, output *bytes.Buffer) error {
	scenario := filepath.Join(o.Out, "pinned.yaml")
	if err := cmp.Or(pin.Print(pin.Options{Sweep: o.Out, Finding: d.CaughtBy[0]}, output), os.WriteFile(scenario, output.Bytes(), 0o600)); err != nil {
		return err
	}
	for defect, want := range map[string]int{d.Name: report.ExitFailed, "": report.ExitOK} {
		options := run.Options{Common: o.Common, Plane: plane.Envtest, Scenarios: []string{scenario}, Defect: defect, FailOnPartial: defect == ""}
		options.Level, options.Out = stage.Core, filepath.Join(o.Out, "pinned-"+cmp.Or(defect, "fixed"))
		status, err := run.Run(ctx, suites, options, output)
		if err != nil || status != want {
			return errors.Join(fmt.Errorf("with the defect %q, the scenario ended with %d and not with %d", defect, status, want), err)
		}
	}
	return nil
}
