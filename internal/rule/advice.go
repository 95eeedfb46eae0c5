package rule

// Harm ranks findings. A lower number is worse. Zero stands for a finding of a report that has no ranks.
type Harm int

// The ranks. Their values are stored.
const (
	// Destroys is for destroyed data and leaked secrets.
	Destroys Harm = iota + 1
	// Misleads is for false claims of success, and for crashes.
	Misleads
	// Sticks is for objects that do not reach their state.
	Sticks
	// Wastes is for needless load on the cluster.
	Wastes
	// Hides is for failures that are not reported.
	Hides
)

// Advice is what a report says about every finding of a rule.
type Advice struct {
	Harm Harm
	// Fix is the usual fix. docs/rules.md has more, with code.
	Fix string
}

// advice has an entry for each rule, by its name.
var advice = map[string]Advice{
	"no-harm":     {Destroys, "Compare the child's owner by UID, and delete with a precondition."},
	"no-leak":     {Destroys, "Do not print a configuration, a request or a URL that has credentials. Give pods a secretKeyRef in place of the value."},
	"no-lie":      {Misleads, "Write the success, or remove the finalizer, last, and only if every step worked."},
	"crashes":     {Misleads, "Return on an error before you use the result. Do not assume that another object's status is filled in."},
	"drift":       {Misleads, "Watch the kinds that you create, and do not skip a pass because the generation is unchanged or the object was Ready."},
	"applies":     {Misleads, "Build each child from the spec on every pass, and delete what the spec no longer asks for. Report a change that you cannot make."},
	"recovers":    {Sticks, "Return every error, so that the object is queued again. Decide on each step from what exists, and clear the error on success."},
	"permissions": {Sticks, "Add the verb and the resource to the role. A Get through a cache also needs list and watch."},
	"generation":  {Sticks, "Set observedGeneration whenever you write the outcome, and write the status even if nothing else in it has changed."},
	"backs-off":   {Wastes, "Return the error, and let the work queue choose the pause. Keep times and request ids out of the status."},
	"churn":       {Wastes, "Write, and send an Event, only when something has changed. Keep the passwords and the healthy pods that exist."},
	"tells":       {Hides, "Put every error into a condition or a Warning Event, in one place. Name an object that you wait for."},
}

// Advice returns the rule's harm and its usual fix.
func (r Rule) Advice() Advice { return advice[r.Name] }
