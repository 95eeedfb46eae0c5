package stage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/record/secret"
)

const (
	// logEvidence is how much of each process's output goes into the evidence from around the fault, and again from its end.
	logEvidence = 1 << 20
	// maxLine is how much of one line is kept.
	maxLine = 64 << 10
	// keyLines is more than a private key has, whose first line alone says what it is.
	keyLines = 200
)

// output returns the subject's, as evidence. The other entries say what the fault did, and when.
func (s *Session) output(since time.Time, others []evidence.Entry) (entries []evidence.Entry) {
	pivot, replies := evidence.Pivot(others), evidence.InjectedReplies(others)
	add := func(name string, processes ...*supervise.Process) {
		for _, process := range processes {
			lines := slices.DeleteFunc(process.Output.All(), func(line supervise.Line) bool { return !line.Time.After(since) })
			for _, line := range abridge(lines, pivot, replies, logEvidence, s.Secrets) {
				entries = append(entries, evidence.Entry{Time: line.Time, Lane: evidence.Log, Summary: strings.TrimPrefix(name+": ", ": ") + line.Text})
			}
		}
	}
	if s.of.Plane.APIServer && s.Plane.APIServer != nil {
		add("", s.Plane.APIServer)
		return entries
	}
	for _, program := range s.Subject.Programs {
		add(program.Name(), program.Processes()...)
	}
	return entries
}

// abridge keeps about size bytes around a moment and as many at the end, and the first line since the moment that quotes a reply.
// It puts a line of its own where it leaves any out.
func abridge(lines []supervise.Line, pivot time.Time, replies evidence.Replies, size int, secrets *secret.Redactor) (kept []supervise.Line) {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if len(line.Text) > maxLine { // it is redacted first, because half a secret cannot be recognised
			lines[i].Text = printable.Cut(secrets.String(line.Text), maxLine)
		}
	}
	offsets, at := make([]int, len(lines)+1), 0
	for i, line := range lines {
		offsets[i+1] = offsets[i] + len(line.Text) + 1
		if line.Time.Before(pivot) {
			at = offsets[i+1]
		}
	}
	total := offsets[len(lines)]
	if total <= 2*size {
		return lines
	}
	from, to := evidence.Near(at, size, total)
	quote := slices.IndexFunc(lines, func(line supervise.Line) bool { return !line.Time.Before(pivot) && replies.QuotedIn(line.Text) })
	next, mark := 0, secrets.Lines()
	for i, line := range lines {
		if (offsets[i+1] <= from || offsets[i] >= to) && offsets[i+1] <= total-size && i != quote {
			continue
		}
		if i > next {
			kept = append(kept, supervise.Line{Time: lines[next].Time, Text: fmt.Sprintf("(telltale has left out %d lines here, far from the fault)", i-next)})
			mark = secrets.Lines()
			for _, earlier := range lines[max(i-keyLines, 0):i] {
				mark(earlier.Text)
			}
		}
		kept, next = append(kept, supervise.Line{Time: line.Time, Text: mark(line.Text)}), i+1
	}
	return kept
}
