package sweep

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/trial"
)

// origin is what a sweep must have in common with the one that it resumes. It is saved before the first run.
type origin struct {
	Salt string
	// Subject and Workload are digests.
	Subject, Workload string
	Settings          settings
}

// settings are what a run depends on, besides the subject and the workload.
type settings struct {
	Telltale, Kubernetes, Level, Shard string
	Factor                             float64
	RealTime                           bool
}

func (s settings) String() string {
	flags := engine.AppendFlag([]string{"telltale", s.Telltale, "--level", s.Level}, "--kubernetes", s.Kubernetes, "")
	flags = engine.AppendFlag(flags, "--timeout-factor", fmt.Sprint(s.Factor), "1")
	if s.RealTime {
		flags = append(flags, "--real-time")
	}
	return strings.Join(engine.AppendFlag(flags, "--shard", s.Shard, ""), " ")
}

// identify computes the sweep's origin, and the key with which secrets are digested in its records. The key is not saved: it can only
// be computed again from the subject and the workload, with their secrets.
func (s *sweep) identify(salt string) (origin, error) {
	file, o := *s.subject, s.options
	if engine.IsReference(&file) {
		file.Binary, _ = os.Executable()
	}
	var err error
	s.files, err = subject.ReadFiles(&file)
	if err != nil {
		return origin{}, fmt.Errorf("reading the subject: %w", err)
	}
	program := s.files.Digest
	var base []byte
	if s.baseSubject != nil {
		files, err := subject.ReadFiles(s.baseSubject)
		if err != nil {
			return origin{}, fmt.Errorf("reading the base: %w", err)
		}
		base = files.Digest
	}
	w := *s.job.Workload
	w.Subject, w.Accepted = "", nil
	content := []byte(printable.JSON(w))
	digest := func(purpose string, parts ...[]byte) string {
		mac := hmac.New(sha256.New, []byte(purpose+salt))
		_, _ = mac.Write(slices.Concat(parts...))
		return fmt.Sprintf("%x", mac.Sum(nil))
	}
	s.job.DigestKey = digest("key", program, content)
	return origin{
		Salt: salt, Subject: digest("subject", program, base), Workload: digest("workload", content),
		Settings: settings{Telltale: engine.Version(), Kubernetes: o.Source.Version, Level: string(o.level()), Shard: o.Shard, Factor: o.Factor, RealTime: o.RealTime},
	}, nil
}

// begin prepares the output folder for a new sweep, and saves its origin.
func (s *sweep) begin() error {
	now, err := s.identify(rand.Text())
	if err != nil {
		return err
	}
	if err := s.prepareFolder(); err != nil {
		return err
	}
	return record.Save(s.dir, originName, &now)
}

func (s *sweep) prepareFolder() error {
	err := s.Begin()
	s.dir, s.job.Out = s.Folder.Work, s.Folder.Work
	return err
}

// resumable returns the folder of the latest sweep. One that was killed may not have replaced the earlier results yet.
func (s *sweep) resumable() string {
	for _, dir := range s.Folder.Unfinished() {
		if slices.ContainsFunc(record.Names(dir), func(name string) bool {
			return strings.HasSuffix(name, resultSuffix) && !strings.HasPrefix(name, trial.CleanName+".")
		}) {
			return dir
		}
	}
	return s.Folder.Path
}

// resume takes up the runs that are in the output folder. It works on a copy, so that they stay as they are if it fails.
func (s *sweep) resume() error {
	s.dir = s.resumable()
	then, err := record.Load[origin](s.dir, originName)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no sweep to resume", s.dir)
	} else if err != nil {
		return err
	}
	now, err := s.identify(then.Salt)
	switch {
	case err != nil:
		return err
	case now.Settings != then.Settings:
		return fmt.Errorf("the sweep in %s cannot be resumed: it was by %s, and this is %s", s.dir, then.Settings, now.Settings)
	case now.Subject != then.Subject:
		return fmt.Errorf("the sweep in %s cannot be resumed: the subject has changed, or its --base", s.dir)
	case now.Workload != then.Workload:
		return fmt.Errorf("the sweep in %s cannot be resumed: the workload has changed", s.dir)
	}
	s.enterSavedRuns()
	if !s.learnt() || s.job.Workload.Done == "" && len(s.probes()) < 2 { // nothing can be judged without all of the clean runs
		s.Entries = nil
		s.ledger = newLedger(s.index, s.dir)
		return s.begin()
	}
	_ = s.loadSources() // if they are half written, they are found again
	s.Console.Progress(fmt.Sprintf("resuming the sweep in %s, with %s done", s.dir, printable.Count(len(s.Entries), "run")))
	earlier := s.dir
	if err := s.prepareFolder(); err != nil {
		return err
	}
	return errors.Join(report.Copy(earlier, s.dir), record.Remove(s.dir, indexName))
}

// enterSavedRuns adds the saved runs to the ledger. It leaves out those that ended in an error, were starved of CPU or are half written,
// so they are run again.
func (s *sweep) enterSavedRuns() {
	var clean, later []*entry
	for _, name := range record.Names(s.dir) {
		if !strings.HasSuffix(name, resultSuffix) {
			continue
		}
		e, err := loadEntry(s.dir, name)
		switch {
		case err != nil || e.isError():
		case e.Clean && e.Replay == 0:
			clean = append(clean, e)
		default:
			later = append(later, e)
		}
	}
	enter := func(entries []*entry) {
		for _, e := range entries {
			e.Result.Timeline = nil
			err := s.loadAndJudge(e)
			if err == nil && !e.Starved {
				s.enter(e)
				s.Report.Kubernetes = cmp.Or(s.Report.Kubernetes, e.Result.Kubernetes)
			}
		}
	}
	enter(clean)
	if s.learnt() {
		slices.SortFunc(later, func(a, b *entry) int { return cmp.Compare(a.Trial, b.Trial) }) // so that a first fault comes before its second
		enter(later)
	}
}
