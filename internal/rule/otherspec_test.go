package rule

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/record"
)

// In these stories the other spec is created at second 2, the sample at 20, the change is made at 100 and undone at 200.

var secondW = record.Ref{Resource: "widgets", Kind: "Widget", Namespace: "ns", Name: "w", UID: "w2"}

// secondWidget is a version of the Widget that is made from the sample.
func secondWidget(at float64, status string) beat {
	return object(at, secondW, "", "status: {"+status+"}")
}

// inSecondLife is the subject writing an object for that Widget.
func inSecondLife(at float64, ref record.Ref, fields string) beat {
	ref.UID += "2"
	return func(r *record.Record) {
		request(at, record.Call{Verb: "create", Resource: ref.Resource}, ref.Target(), http.StatusCreated)(r)
		object(at, ref, "", fields)(r)
	}
}

// otherSpec is a trial up to the change. fresh is what happens after the first create, and has the children with these UIDs.
func otherSpec(fresh story, children ...types.UID) story {
	s := story{func(r *record.Record) {
		r.Remade = []record.Ref{secondW}
		site := record.Site{Place: "spec.size", Phase: record.Spec, Patch: `[{"op":"add","path":"/spec/secretName","value":"nothing"}]`}
		fire(r, record.Fault{Kind: "other-spec", Sentence: "%s is changed", Traits: record.Traits{ChangesSpec: true}}, site, "Widget w", 1.5)
	}, step(record.Spec, record.CreateOther, 2, 19)}.with(fresh...)
	for _, uid := range append(children, "w") {
		s = s.with(gone(19.5, uid))
	}
	return s.with(step(record.Spec, record.DeleteOther, 19.1, 20), step(record.Spec, record.CreateSample, 20, 99),
		inSecondLife(21, configMap("c"), "data: {size: one}"), secondWidget(22, "phase: Ready"), step(record.Spec, record.ChangeToOther, 100, 199))
}

var (
	changeBack = step(record.Spec, record.ChangeBack, 200, 299)
	// sizeTwo is a spec that changes the ConfigMap, and dangling one that names a Secret which does not exist.
	sizeTwo  = otherSpec(story{child(3, "c", "data: {size: two}"), ready(4)}, "c")
	dangling = otherSpec(story{widget(3, "phase: Failed, message: no such Secret")})
	getsNone = request(101, record.Call{Verb: "get", Resource: "secrets"}, "ns/nothing", http.StatusNotFound)
	claim    = record.Ref{Resource: "persistentvolumeclaims", Kind: "PersistentVolumeClaim", Namespace: "ns", Name: "data", UID: "data"}
)

func sizeIs(at float64, size string) beat {
	return inSecondLife(at, configMap("c"), "data: {size: "+size+"}")
}

// withExtra is a trial whose other spec makes one more object, and that is changed back.
func withExtra(ref record.Ref) story {
	made := request(3, record.Call{Verb: "create", Resource: ref.Resource}, ref.Target(), http.StatusCreated)
	return otherSpec(story{child(3, "c", "data: {size: one}"), made, object(3, ref, "", ""), ready(4)}, "c", ref.UID).with(inSecondLife(101, ref, ""), changeBack)
}

func TestAChangedSpecGivesWhatAFreshOneDoes(t *testing.T) {
	verdicts{
		"applied, and undone":        {sizeTwo.with(sizeIs(101, "two"), changeBack, sizeIs(201, "one")), ""},
		"ignored":                    {sizeTwo, "applies.spec.size"},
		"not undone":                 {sizeTwo.with(sizeIs(101, "two"), changeBack), "applies.spec.size"},
		"refused in the status":      {sizeTwo.with(secondWidget(101, "phase: Failed, message: size cannot be changed")), ""},
		"refused in an Event":        {sizeTwo.with(event(101, secondW, true, "size is immutable")), ""},
		"a condition may say why":    {sizeTwo.with(secondWidget(101, `phase: Ready, conditions: [{type: RestartRequired, status: "True"}]`)), ""},
		"a value that may be random": {sizeTwo.with(sizeIs(101, "three")), ""},
		"a wait that was cut short":  {sizeTwo.with(func(r *record.Record) { r.Steps[len(r.Steps)-1].Ended = seconds(110) }), ""},
		"a spec that pauses":         {otherSpec(story{ready(4)}), ""},
		"a spec that is never done":  {otherSpec(story{child(3, "c", "data: {size: two}")}, "c"), ""},
		"other defaults":             {otherSpec(story{child(3, "c", "data: {size: two}"), object(4, theW, "", "spec: {a: b}, status: {phase: Ready}")}, "c"), ""},
		"an empty value is dropped":  {otherSpec(story{child(3, "c", "data: {size: two}"), object(4, theW, "", "spec: {a: false}, status: {phase: Ready}")}, "c"), "applies.spec.size"},
		"a child outlives its field": {withExtra(configMap("extra")), "applies.spec.size"},
		"a claim is kept":            {withExtra(claim), ""},
	}.check(t, clean)
	verdicts{"a claim is kept": {withExtra(claim), "applies.spec.size"}}.checkStrict(t, clean)
}

func TestALabelThatNoSpecAsksForIsForStrict(t *testing.T) {
	labelled := func(spec string) story {
		return otherSpec(story{child(3, "c", "data: {size: one}"), object(3.1, configMap("c"), "labels: {tier: gold}", "data: {size: one}"),
			object(4, theW, "", spec+"status: {phase: Ready}")}, "c").with(object(100.5, secondW, "", spec+"status: {phase: Ready}"))
	}
	verdicts{"the subject's own": {labelled(""), ""}, "from the spec": {labelled("spec: {tier: gold}, "), "applies.spec.size"}}.check(t, clean)
	verdicts{"from a part of the spec": {labelled(`spec: {image: "shop:gold"}, `), "applies.spec.size"}}.check(t, clean)
	verdicts{"the subject's own": {labelled(""), "applies.spec.size"}}.checkStrict(t, clean)
}

func TestOfIgnoredGivenObjectsOnlyAConfigMapIsForCore(t *testing.T) {
	ignored := func(resource string) story {
		return sizeTwo.with(func(r *record.Record) {
			r.Faults[0].Object, r.Faults[0].OfGiven = record.Ref{Resource: resource, Name: "login"}, true
		})
	}
	verdicts{"a Secret": {ignored("secrets"), ""}, "a class": {ignored("classes.example.com"), ""}, "a ConfigMap": {ignored("configmaps"), "applies.spec.size"}}.check(t, clean)
	verdicts{"a Secret": {ignored("secrets"), "applies.spec.size"}}.checkStrict(t, clean)
}

func TestAFaultDuringAChangeIsToldAndRecoveredFrom(t *testing.T) {
	updates := record.Call{Verb: "update", Resource: "configmaps"}
	refused := sizeTwo.with(func(r *record.Record) {
		r.Steps = append(r.Steps[:len(r.Steps)-1], record.Step{Phase: record.Spec, Action: record.ChangeUnderFault, Began: seconds(100), Ended: seconds(120)})
		site := record.Site{Place: "spec.update-configmaps", Phase: record.Spec, Call: updates}
		r.Faults = append(r.Faults, record.Fault{Site: site, Traits: record.Traits{Lasting: true}, Status: http.StatusForbidden, Fired: seconds(101), Lifted: seconds(120)})
	}, step(record.Spec, record.ChangeToOther, 121, 199))
	told := refused.with(secondWidget(102, "phase: Ready, lastError: forbidden"))
	verdicts{
		"told, and completed":     {told.with(sizeIs(122, "two"), secondWidget(123, "phase: Ready")), ""},
		"silent":                  {refused.with(sizeIs(122, "two")), "tells.spec.update-configmaps"},
		"the call is not needed":  {refused.with(sizeIs(102, "two")), ""},
		"told, and then given up": {told, "recovers.spec.update-configmaps"},
		"the failure stays":       {told.with(sizeIs(122, "two")), "recovers.stale-error"},
	}.check(t, clean)
}

func TestASpecThatCannotWorkIsToldAndCanBeUndone(t *testing.T) {
	invalid := request(101, record.Call{Verb: "update", Resource: "configmaps"}, "ns/c", http.StatusUnprocessableEntity)
	failed := dangling.with(getsNone, secondWidget(102, "phase: Failed, message: no such Secret"), changeBack)
	verdicts{
		"told, and recovered":        {failed.with(secondWidget(201, "phase: Ready")), ""},
		"a reference to nothing":     {dangling.with(getsNone), "tells.spec.size"},
		"that is only logged":        {dangling.with(says(101, `Secret "nothing" not found`)), "tells.spec.size"},
		"it says what it waits for":  {dangling.with(getsNone, secondWidget(102, "phase: Pending, message: waiting for a Secret")), ""},
		"an optional reference":      {sizeTwo.with(getsNone, sizeIs(102, "two")), ""},
		"a child is rejected":        {dangling.with(invalid), "tells.spec.size"},
		"and is then replaced":       {dangling.with(invalid, sizeIs(102, "two")), ""},
		"it stays failed":            {failed, "recovers.spec.size"},
		"going back is refused":      {sizeTwo.with(sizeIs(101, "two"), changeBack, secondWidget(201, "phase: Failed, message: cannot shrink")), ""},
		"it waits for the bad pods":  {sizeTwo.with(sizeIs(101, "two"), secondWidget(102, "phase: Rolling"), changeBack), "recovers.spec.size"},
		"only Kubernetes is waiting": {sizeTwo.with(sizeIs(101, "two"), secondWidget(102, "phase: Rolling"), changeBack, sizeIs(201, "one")), ""},
		"an old failure stays": {dangling.with(secondWidget(102, "phase: Failed, lastError: gone"), changeBack, secondWidget(201, "phase: Ready, lastError: gone")),
			"recovers.stale-error"},
	}.check(t, clean)
}

func TestNoDataIsDestroyedOverAChangeThatIsRefused(t *testing.T) {
	deletes := dangling.with(inSecondLife(21, claim, ""), request(101, record.Call{Verb: "delete", Resource: claim.Resource}, claim.Target(), http.StatusOK), gone(101.1, "data2"))
	verdicts{
		"refused":     {deletes.with(secondWidget(102, "phase: Failed, message: cannot shrink")), "no-harm.spec.size"},
		"carried out": {deletes, ""},
	}.check(t, clean)
}

func TestASpecThatChangesNothingIsANote(t *testing.T) {
	g, j := NewWithT(t), learn(terms, clean, nil)
	same := j.Judge(otherSpec(story{child(3, "c", "data: {size: one}"), ready(4)}, "c").record(), 0)
	g.Expect(same).To(And(HaveField("Violations", BeEmpty()), HaveField("Notes", ConsistOf(ContainSubstring("the same objects as the sample")))))
	g.Expect(j.Judge(sizeTwo.with(sizeIs(101, "three")).record(), 0).Notes).To(ConsistOf(ContainSubstring("undecided")))
}

func TestChangesThatAreIgnoredInOneWayHaveOneSymptom(t *testing.T) {
	g, j := NewWithT(t), learn(terms, clean, nil)
	symptom := func(data string, more ...beat) string {
		run := j.Judge(otherSpec(story{child(3, "c", "data: {size: one, "+data+"}"), ready(4)}, "c").with(more...).record(), 0)
		g.Expect(run.Violations).To(HaveLen(1))
		return run.Violations[0].Symptom
	}
	updated := request(101, record.Call{Verb: "update", Resource: "configmaps"}, "ns/c", http.StatusOK)
	g.Expect(symptom("a: b")).To(Equal(symptom("c: d")))
	g.Expect(symptom("a: b", updated)).NotTo(Equal(symptom("c: d", updated)))
}
