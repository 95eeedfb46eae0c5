package evidence

// Contrast compares a trial with a clean run.
type Contrast struct {
	// Object is the applied object that shows the finding. Fault is what was done to the subject, and Said is what the subject reported
	// about it.
	Object string   `json:"object,omitempty"`
	Fault  string   `json:"fault"`
	Said   []string `json:"said,omitempty"`
	// Calls are the calls that differ between the runs, and End is how the end state differs.
	Calls Excerpt[CallPair]  `json:"calls,omitzero"`
	End   Excerpt[Deviation] `json:"end,omitzero"`
	// Clean and Trial are the changes to Object in each.
	Clean Excerpt[Change] `json:"clean,omitzero"`
	Trial Excerpt[Change] `json:"trial,omitzero"`
}

// Excerpt is a part of a list, with the numbers of the items that are left out on either side.
type Excerpt[T any] struct {
	Before int `json:"before,omitempty"`
	Items  []T `json:"items"`
	After  int `json:"after,omitempty"`
}

// ExcerptOf keeps up to n items near the one at an index.
func ExcerptOf[T any](items []T, index, n int) Excerpt[T] {
	from, to := Near(index, n, len(items))
	return Excerpt[T]{from, items[from:to], len(items) - to}
}

// CallPair has the answers that one call got in each run, such as "403 ×12, 201". A side is empty if it was not made there.
type CallPair struct {
	Phase    string `json:"phase"`
	Call     string `json:"call"`
	Clean    string `json:"clean,omitempty"`
	Trial    string `json:"trial,omitempty"`
	Injected bool   `json:"injected,omitempty"`
}

// Change is something that happened to an object, or to the fault.
type Change struct {
	// Seconds are on the clock of the trial's timeline. A clean run's are shifted, so that both runs apply their objects at the same time.
	Seconds float64 `json:"seconds"`
	Text    string  `json:"text"`
	// Only says that the other run has no such change.
	Only  bool `json:"only,omitempty"`
	Fault bool `json:"fault,omitempty"`
}

// Deviation is a fact that the end state lacks, or has too often.
type Deviation struct {
	Text    string `json:"text"`
	Lacking bool   `json:"lacking,omitempty"`
}
