package condition

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

// sample is a View with a little of everything.
type sample struct{ gone bool }

func (s sample) Object() map[string]any {
	if s.gone {
		return nil
	}
	return map[string]any{
		"kind": "Widget", "metadata": map[string]any{"name": "w", "generation": int64(2), "labels": map[string]any{"a.b/c": "d"}},
		"status": map[string]any{"phase": "Pending", "size": int64(2), "conditions": []any{map[string]any{"type": "Ready", "status": "False", "reason": "Why"}}},
	}
}

func (s sample) Objects() []map[string]any { return []map[string]any{s.Object()} }

func (sample) Events() []Event {
	return append(slices.Repeat([]Event{{Type: "Normal", Reason: "Began"}}, 200), Event{Type: "Warning", Reason: "Failed", Message: "no"})
}

func (sample) Audit() []AuditEntry {
	return []AuditEntry{{Verb: "watch", ResponseStatus: ResponseStatus{Code: 429}, Annotations: map[string]string{"why": "cache"}}}
}

func (sample) Calls() []Call      { return nil }
func (sample) Since() float64     { return 1 }
func (sample) Fired() int         { return 1 }
func (sample) Done() bool         { return false }
func (s sample) Gone() bool       { return s.gone }
func (sample) Told() bool         { return true }
func (sample) Failures() []string { return nil }
func (sample) Effects() Effects {
	return Effects{"ConfigMap ns/a-1": 1, "ConfigMap ns/a-2": 1, "ConfigMap ns/a-1 has x": 1}
}
func (sample) Log() string             { return "level=info msg=started\n" }
func (sample) Kept() map[string]any    { return map[string]any{"size": int64(2)} }
func (sample) Violations() []Violation { return nil }

func TestAFailureShowsWhatWasRead(t *testing.T) {
	for expression, want := range map[string]string{
		`object.status.phase == "Ready" && object.status.size > 1.5`:                   `object.status.phase = "Pending"; object.status.size = 2`,
		`object.metadata.labels["a.b/c"] == "e"`:                                       `object.metadata.labels["a.b/c"] = "d"`,
		`object.metadata.labels.x == "e"`:                                              `object.metadata.labels has no x, and is {"a.b/c":"d"}`,
		`object.status.conditions.exists(c, c.type == "Ready" && c.status != "False")`: `object.status.conditions = [{"status":"False","type":"Ready"}]`,
		`events.exists(e, e.reason == "Done")`:                                         `events = [{"reason":"Began"} x200, {"reason":"Failed"}]`,
		`size(events.filter(e, e.type == "Warning").map(e, e.message)) > 1`:            `events = [{"message":"","type":"Normal"} x200, {"message":"no","type":"Warning"}]`,
		`audit.exists(a, a.responseStatus.code == 429 && a.annotations.why == "x")`:    `audit = [{"annotations":{"why":"cache"},"responseStatus":{"code":429}}]`,
		`size(object.metadata.labels) > 1 && object.metadata.labels.x == "e"`:          `object.metadata.labels = {"a.b/c":"d"}; object.metadata.labels has no x, and is {"a.b/c":"d"}`,
		`calls.exists(c, c.at > since)`:                                                `calls = []; since = 1`,
		`effects.count("ConfigMap ns/a-*") == 3 || gone`:                               `effects.count("ConfigMap ns/a-*") = 2; gone = false`,
		`done`: `done = false; object.metadata.generation = 2; ` +
			`object.status = {"conditions":[{"reason":"Why","status":"False","type":"Ready"}],"phase":"Pending","size":2}`,
	} {
		t.Run(expression, func(t *testing.T) {
			g := NewWithT(t)
			c, err := Compile("expect", expression)
			g.Expect(err).NotTo(HaveOccurred())
			holds, _, err := c.Holds(sample{})
			g.Expect(holds, err).To(BeFalse())
			g.Expect(c.Show(sample{})).To(Equal(want))
		})
	}
}

func TestWhatHolds(t *testing.T) {
	g := NewWithT(t)
	for expression, view := range map[string]sample{
		`log.contains("msg=started") && kept.size == object.status.size`: {}, `quantity("1Gi").isGreaterThan(quantity("900Mi"))`: {}, `string(base64.decode("aGk=")) == "hi"`: {},
		`object == null && gone`: {gone: true}, `object.status.size == 2 && told && fired == 1`: {}, `effects.count("ConfigMap ns/a-*") == 2`: {},
		`object.?spec.size.orValue(0) == 0 && objects.exists(o, o.kind.lowerAscii() == "widget")`: {}, `calls.all(c, c.injected) && size(failures) == 0`: {},
	} {
		c, err := Compile("expect", expression)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(c.Holds(view)).To(BeTrue(), expression)
	}
}

func TestAConditionThatCostsTooMuchIsAnError(t *testing.T) {
	g := NewWithT(t)
	c, err := Compile("expect", `events.all(a, events.all(b, events.all(c, a.count == c.count)))`)
	g.Expect(err).NotTo(HaveOccurred())
	_, _, err = c.Holds(sample{})
	g.Expect(err).To(MatchError("expect costs more than the limit of 1000000"))
}
