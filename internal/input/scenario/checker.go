package scenario

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/condition"
)

// Checker checks the steps of one requirement, in order. Each step reads from it what earlier steps have done, and adds what it does.
type Checker struct {
	// Place is that of the present step.
	Place
	Names Names
	// HasRules says that the requirement is judged by a sweep's rules.
	HasRules bool
	// Objects are those that are given, or that any of the steps applies.
	Objects []*unstructured.Unstructured

	// Made has the ids of the objects that are given or have been applied.
	Made map[string]bool
	// Faults are those that are in place, by their names.
	Faults map[string][]*Fault
	// Kept are the names of the values that have been kept.
	Kept []string
	// Applied, Deleted and Killed say that an earlier step has applied an object, deleted one, or left the subject down.
	Applied, Deleted, Killed bool
	// Submitted says that an earlier step has submitted the workload's objects.
	Submitted bool
	// SpecStages counts the earlier steps with the key spec.
	SpecStages int

	Summary
}

// Summary sums up the steps of a requirement.
type Summary struct {
	// CanFail says that a step asserts something.
	CanFail bool
	// These say what the steps need of the run.
	NeedsOwnProcess, NeedsAuditLog, NeedsEtcdProxy bool
	// Patience is the most time that the steps ask for, and Cost the time that they take even if all is well.
	Patience, Cost time.Duration
}

// Allow checks a time of the present step, by its key, and adds it to the Patience.
func (c *Checker) Allow(key string, t Time) error {
	c.Patience += t.Or(0)
	return t.Check(c.At(key))
}

// RequireController refuses the present step if the subject is an apiserver, and otherwise notes that telltale must start the subject.
func (c *Checker) RequireController(key string) error {
	if c.Names.APIServer {
		return c.At(key).Errorf("this step is for a controller, and the subject is an apiserver")
	}
	c.NeedsOwnProcess = true
	return nil
}

// RequireRules refuses a key of the present step in a requirement that has no rules.
func (c *Checker) RequireRules(key string) error {
	if !c.HasRules {
		return c.At(key).Errorf("%s is for a requirement with rules, as telltale pin writes it", key)
	}
	return nil
}

// Condition checks the condition under a key of the present step.
func (c *Checker) Condition(key, expression string) error {
	return c.expression(condition.Compile, key, expression)
}

// Value checks an expression of any type under a key of the present step.
func (c *Checker) Value(key, expression string) error {
	return c.expression(condition.CompileValue, key, expression)
}

func (c *Checker) expression(compile func(key, expression string) (*condition.Condition, error), key, expression string) error {
	here := c.At(key)
	compiled, err := compile(key, expression)
	if err != nil {
		return here.Errorf("%v", err)
	}
	readsAny := func(names ...string) bool { return slices.ContainsFunc(names, compiled.Reads) }
	aboutCalls := readsAny("calls", "told", "effects", "violations")
	switch {
	case compiled.ReadsNothing():
		return here.Errorf("%s reads no variable, so it says nothing about the subject", key)
	case compiled.Reads("done") && c.File.Done == "":
		return here.Errorf("the variable done needs the key done at the top of the file, with a condition on object")
	case readsAny("object", "done", "gone") && !c.Applied:
		return here.Errorf("object, done and gone are about what has been applied, and no earlier step applies anything")
	case c.Names.APIServer && (aboutCalls || compiled.Reads("log")):
		return here.Errorf("calls, told, effects, violations and log are about a controller, and the subject is an apiserver")
	}
	c.NeedsOwnProcess = c.NeedsOwnProcess || aboutCalls || compiled.Reads("log")
	c.NeedsAuditLog = c.NeedsAuditLog || compiled.Reads("audit")
	return cmp.Or(c.checkKept(here, compiled.KeysOf("kept")), c.Names.Condition(compiled, here))
}
