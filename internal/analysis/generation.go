package analysis

import "github.com/telltale/telltale/internal/record"

// LeftBehind reports whether, at a moment, the subject has carried out an update and has long been quiet, but has left an
// observedGeneration out of date.
func (b *Baseline) LeftBehind(r *record.Record, at record.Time) bool {
	phase := phaseAt(r, at)
	if !phase.IsUpdate() || r.Reached(phase, at) || !r.Reached(record.Create, at) {
		return false
	}
	began, _ := r.Span(phase)
	var acted record.Time
	for _, request := range r.Requests {
		if request.At > began && request.At <= at && request.Writes() && !b.Own.Has(request) && !request.OnLease() {
			acted = request.At
		}
	}
	// After a fault the subject may be backing off, so it gets the whole time for recovering.
	patient := r.Fault.Fired > 0 && r.Fault.Phase == phase && !b.StaleGeneration[ObjectBehind(r, phase, at).Kind]
	return acted > 0 && !patient && at-acted >= b.Tell && len(b.MissingEffects(r, phase, at)) == 0
}

// FirstLeftBehind returns the first wait for an update at whose end an observedGeneration was LeftBehind.
func (b *Baseline) FirstLeftBehind(r *record.Record) (_ record.Step, found bool) {
	for _, phase := range record.Updates() {
		if reach, waited := r.Step(phase, record.Reach); waited && b.LeftBehind(r, reach.Ended) {
			return reach, true
		}
	}
	return record.Step{}, false
}
