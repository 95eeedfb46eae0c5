package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/trial"
)

// keepPlane is --keep. It runs the trial of the worst finding once more, stops at the violation, and leaves all as it is until the context ends.
func (s *sweep) keepPlane(ctx context.Context, stdout io.Writer) error {
	findings := s.findings()
	if len(findings) == 0 {
		s.Console.Progress("no plane is kept, since there is no finding")
		return nil
	}
	f := slices.MinFunc(findings, (*rule.Finding).Compare)
	shown := f.Shown[0]
	r, err := s.recordOf(shown)
	if err != nil {
		return err
	}
	s.Console.Progress(fmt.Sprintf("running %s again, up to %s", s.id(shown.Run.Trial), f.ID))
	job, config := s.jobFor(shown.Run.Trial), s.Config
	config.Out = ""
	c := job.KeptCase(s.subject, r.StepsBegunBy(shown.Moment(r)), func(kept trial.Kept) { _, _ = io.WriteString(stdout, describeKept(kept)) })
	st := stage.NewStage(config)
	result := st.Check(ctx, c)
	if ctx.Err() == nil {
		return errors.Join(errors.New("keeping the plane: "+result.Message), st.Close())
	}
	return st.Close()
}

func describeKept(kept trial.Kept) string {
	text := "The trial has stopped there, and any lasting fault stays in place. Its plane is kept until Ctrl-C:\n" +
		"  export KUBECONFIG=" + printable.Command([]string{kept.Kubeconfig}) + "\n"
	for _, p := range kept.Programs {
		name := cmp.Or(printable.Line(p.Name), "the subject")
		switch {
		case p.PID == 0:
			text += fmt.Sprintf("To debug %s, which has ended, start it with:\n", name)
		case p.InGo:
			text += fmt.Sprintf("To debug %s:\n  dlv attach %d\nor kill that process, and start your own with:\n", name, p.PID)
		default:
			text += fmt.Sprintf("To debug %s, attach to the process %d. Or kill that, and start your own with:\n", name, p.PID)
		}
		text += "  env " + printable.Command(p.Env) + "\n"
	}
	return text
}
