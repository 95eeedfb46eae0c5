package sweep

import (
	"fmt"
	"time"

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
	hasPrinted               bool
	// trials counts those that have ended, without their replays. cost is the expected duration of all runs that have ended.
	trials int
	cost   time.Duration
}

// count notes a run that has ended.
func (p *pace) count(e *entry, cost time.Duration) {
	p.cost += cost + overhead
	if e.Replay == 0 {
		p.trials++
	}
}

func (p *pace) show(console *report.Console, pending map[*stage.Case]*entry) {
	total, cost := p.trials, time.Duration(0)
	for c, e := range pending {
		cost += c.Cost + overhead
		if e.Replay == 0 {
			total++
		}
	}
	// Those that are running are about half done.
	ahead := min(cost, cost/time.Duration(max(len(pending), 1))*time.Duration(console.Busy())/2)
	left := time.Duration(float64(time.Since(p.began)) * float64(cost-ahead) / float64(p.cost+ahead))
	if !p.deadline.IsZero() {
		left = min(left, time.Until(p.deadline))
	}
	text := fmt.Sprintf("about %ds left", (max(left, 0)/(10*time.Second)+1)*10)
	if left > 90*time.Second {
		text = fmt.Sprintf("about %.0f min left", left.Minutes())
	}
	console.Pace(p.trials, total, text)
	if p.trials < total && (time.Since(p.printed) >= progressEvery || !p.hasPrinted) {
		p.printed, p.hasPrinted = time.Now(), true
		console.Aside(fmt.Sprintf("%d of %d trials run, %s", p.trials, total, text))
	}
}
