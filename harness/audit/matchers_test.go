package audit_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/telltale/telltale/harness/audit"
)

func TestMatchersShowWhatWasThereInstead(t *testing.T) {
	const refusal = `,"objectRef":{"resource":"pods","namespace":"web"},"responseStatus":{"code":429}`
	l := newGrowing(NewWithT(t), t.TempDir(), line("a", "RequestReceived", "")+
		line("a", "ResponseStarted", refusal+`,"annotations":{"both":"1","early":"1"}`)+
		line("a", "ResponseComplete", refusal+`,"annotations":{"both":"1"}`), audit.Open)
	defer func() { _ = l.Close() }()
	stages, err := l.Find(t.Context(), "a")
	l.Expect(err).NotTo(HaveOccurred())

	l.Expect(stages).To(And(audit.HaveAnnotation("both", "1"), audit.LackAnnotation("other"), audit.HaveRequest(audit.Request{User: "alice", Code: 429})))
	l.Expect(stages.Requests()).To(Equal(stages[2:]))
	for _, c := range []struct {
		matcher types.GomegaMatcher
		entries audit.Entries
		got     string
	}{
		{audit.HaveAnnotation("early", "1"), stages, "no such annotation at stage ResponseComplete, which has [both]"},
		{audit.HaveAnnotation("both", "2"), stages, `"1" at stage ResponseStarted`},
		{audit.LackAnnotation("early"), stages, `"1" at stage ResponseStarted`},
		{audit.HaveAnnotation("both", "1"), stages[:1], "no entry after the request's receipt"},
		{audit.LackAnnotation("both"), nil, "no entry after the request's receipt"},
		{audit.HaveRequest(audit.Request{Resource: "pods", Code: 200}), stages, "watch pods web by alice -> 429"},
		{audit.HaveRequest(audit.Request{}), nil, "no entries"},
	} {
		l.Expect(c.matcher.Match(c.entries)).To(BeFalse())
		l.Expect(c.matcher.FailureMessage(c.entries)).To(HaveSuffix("\ngot   " + c.got))
	}
}
