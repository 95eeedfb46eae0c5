package sweep

import (
	"fmt"
	"iter"
	"time"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

const (
	// progressEvery is the time between two lines of progress.
	progressEvery = 30 * time.Second
	// overhead is about what a trial takes besides its waits.
	overhead = 5 * time.Second
)

// pace estimates the time that a sweep has left, from the expected durations of the runs that have and have not ended.
type pace struct {
	began, deadline, printed time.Time
	runs                     int
	cost                     time.Duration
}

// add counts runs that are to be done, and returns them.
func (p *pace) add(jobs []engine.Job) []engine.Job {
	for _, job := range jobs {
		p.runs, p.cost = p.runs+1, p.cost+job[0].Cost+overhead
	}
	return jobs
}

func (p *pace) show(console *report.Console, pending iter.Seq[*stage.Case]) {
	runs, cost := 0, time.Duration(0)
	for r := range pending {
		runs, cost = runs+1, cost+r.Cost+overhead
	}
	// Those that are running are about half done.
	ahead := cost / time.Duration(max(runs, 1)) * time.Duration(console.Busy()) / 2
	left := time.Duration(float64(time.Since(p.began)) * float64(cost-ahead) / float64(p.cost-cost+ahead))
	if !p.deadline.IsZero() {
		left = min(left, time.Until(p.deadline))
	}
	text := fmt.Sprintf("about %ds left", (max(left, 0)/(10*time.Second)+1)*10)
	if left > 90*time.Second {
		text = fmt.Sprintf("about %.0f min left", left.Minutes())
	}
	console.Pace(p.runs, text)
	if runs > 0 && (time.Since(p.printed) >= progressEvery || runs == p.runs-1) {
		p.printed = time.Now()
		console.Aside(fmt.Sprintf("%d of %d trials run, %s", p.runs-runs, p.runs, text))
	}
}
