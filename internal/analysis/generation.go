package analysis

import "github.com/telltale/telltale/internal/record"

// LeftBehind reports whether, at a moment, the subject has carried out an update and has long been quiet, but has left an
// observedGeneration out of date.
func (b *Baseline) LeftBehind(r *record.Record, at record.Time) bool {
	began, _ := r.Span(record.Update)
	if deleted, _ := r.Span(record.Delete); began == 0 || deleted > 0 && at > deleted || r.Reached(record.Update, at) || !r.Reached(record.Create, at) {
		return false
	}
	var acted record.Time
	for _, request := range r.Requests {
		if request.At > began && request.At <= at && request.Writes() && !b.Own.Has(request) && !request.OnLease() {
			acted = request.At
		}
	}
	// After a fault the subject may be backing off, so it gets the whole time for recovering.
	patient := r.Fault.Fired > 0 && r.Fault.Phase == record.Update && !b.StaleGeneration[ObjectBehind(r, record.Update, at).Kind]
	return acted > 0 && !patient && at-acted >= b.Tell && len(b.MissingEffects(r, record.Update, at)) == 0
}
