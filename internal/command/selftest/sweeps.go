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
	"github.com/telltale/telltale/internal/command/sweep"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/spec"
)

func loadDefects(path string) ([]Defect, error) {
	data, err := yamlfile.Read(path, yamlfile.MaxSize)
	if err != nil {
		return nil, err
	}
	var list List
	if _, err = yamlfile.Decode(path, data, &list); err == nil && len(list.Defects) == 0 {
		err = fmt.Errorf("%s lists no defects", path)
	}
	return list.Defects, err
}

// Sweeps sweeps the references with each listed defect, or just the named ones, and fails unless each gives its findings,
// and the first of them, once pinned, fails with the defect and passes without.
// With whole it runs the whole plan, and not just the trials that the list names.
func Sweeps(ctx context.Context, suites []spec.Suite, o sweep.Options, list string, names []string, whole bool, stdout io.Writer) (int, error) {
	defects, err := loadDefects(list)
	if err = errors.Join(err, o.Check()); err != nil {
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
	if group.SetLimit(o.Procs); whole {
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

func (d Defect) prove(ctx context.Context, suites []spec.Suite, o sweep.Options) (status int, line string) {
	var output bytes.Buffer
	status, err := sweep.Run(ctx, suites, o, &output)
	ids, verdict := strings.Join(d.CaughtBy, " "), "NOT FOUND "
	if err == nil && status == report.ExitFailed {
		var r *report.Report
		if r, err = report.Read(o.Out); err == nil && len(d.CaughtBy) > 0 && !slices.ContainsFunc(d.CaughtBy, func(id string) bool {
			return !slices.ContainsFunc(r.Results, func(result report.Result) bool { return result.ID == id && result.Catches() })
		}) {
			output.Reset()
			if err = d.provePin(ctx, suites, o, &output); err == nil {
				return report.ExitOK, fmt.Sprintf("found      %-28s %s", d.Name, ids)
			}
			verdict = "NOT PINNED"
		}
	}
	if err != nil {
		output.WriteString(err.Error())
	}
	return max(status, report.ExitFailed), fmt.Sprintf("%s %-28s %s%s", verdict, d.Name, ids, strings.ReplaceAll("\n"+output.String(), "\n", "\n    "))
}

func (d Defect) provePin(ctx context.Context, suites []spec.Suite, o sweep.Options, output *bytes.Buffer) error {
	scenario := filepath.Join(o.Out, "pinned.yaml")
	if err := cmp.Or(pin.Print(pin.Options{Sweep: o.Out, Finding: d.CaughtBy[0]}, output), os.WriteFile(scenario, output.Bytes(), 0o600)); err != nil {
		return err
	}
	for defect, want := range map[string]int{d.Name: report.ExitFailed, "": report.ExitOK} {
		options := run.Options{Common: o.Common, Plane: plane.Envtest, Scenarios: []string{scenario}, Defect: defect, FailOnPartial: defect == ""}
		options.Level, options.Out = spec.Core, filepath.Join(o.Out, "pinned-"+cmp.Or(defect, "fixed"))
		if status, err := run.Run(ctx, suites, options, output); err != nil || status != want {
			return errors.Join(fmt.Errorf("with the defect %q, the scenario ended with %d and not with %d", defect, status, want), err)
		}
	}
	return nil
}
