package sweep

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/telltale/telltale/internal/report"
)

// This file is telltale judge.

// reopen judges the sweep in dir again.
func reopen(dir string) (*ledger, error) {
	dir = report.SweepIn(dir)
	saved, err := loadIndex(dir)
	if _, noReport := report.Read(dir); errors.Is(err, fs.ErrNotExist) && noReport == nil {
		return nil, fmt.Errorf("%s has a report but no records to judge: it is of run or merge, or of a sweep by a release that saved none; sweep again", dir)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not the output folder of a sweep that has ended: %w", dir, err)
	} else if err != nil {
		return nil, err
	}
	l := newLedger(*saved, dir)
	for _, e := range l.Entries {
		if err := l.loadAndJudge(e); err != nil {
			return nil, err
		}
		if _, err := loadEntry(dir, e.name()+resultSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	l.weighRuns()
	return l, l.loadSources()
}

// Judge judges the sweep in dir again, copies its records and evidence to out, and returns the report to write there.
// If it cannot, it changes nothing.
func Judge(dir, out string) (*report.Report, error) {
	l, err := reopen(dir)
	if err != nil {
		return nil, err
	}
	l.conclude()
	if err := report.Copy(l.dir, out); err != nil {
		return nil, err
	}
	return l.Header, nil
}
