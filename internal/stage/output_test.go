package stage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/record/secret"
)

func TestALongLogIsCutFarFromTheFaultAndShowsNoHalfOfAKey(t *testing.T) {
	var lines []supervise.Line
	for i := range 100 {
		lines = append(lines, supervise.Line{Time: time.Unix(int64(i), 0), Text: fmt.Sprintf("%-64d", i)})
	}
	const body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	lines[48].Text, lines[49].Text, lines[50].Text = fmt.Sprintf("%64s", "-----BEGIN PRIVATE KEY-----"), body, fmt.Sprintf("%64s", "-----END PRIVATE KEY-----")
	var texts []string
	for _, line := range abridge(lines, time.Unix(50, 0), nil, 4*65, &secret.Redactor{}) {
		texts = append(texts, line.Text)
	}
	NewWithT(t).Expect(texts).To(HaveExactElements(ContainSubstring("left out 49 lines"), secret.Redacted, Not(BeEmpty()), HavePrefix("51 "), HavePrefix("52 "),
		ContainSubstring("left out 43 lines"), HavePrefix("96 "), HavePrefix("97 "), HavePrefix("98 "), HavePrefix("99 ")))
}

func TestTheLineThatQuotesTheFaultOutlastsAnyRoutineLines(t *testing.T) {
	lines := slices.Repeat([]supervise.Line{{Text: "routine"}}, 1000)
	lines[500].Text = `{"error":"secrets \"a\" is forbidden"}`
	kept := abridge(lines, time.Time{}, evidence.Replies{`secrets "a" is forbidden`}, 80, &secret.Redactor{})
	NewWithT(t).Expect(kept).To(And(ContainElement(lines[500]), HaveLen(10+1+1+1+10)))
}

func TestOneLongLineIsCutAndShowsNoHalfOfASecret(t *testing.T) {
	secrets := &secret.Redactor{}
	secrets.Add("x7Kq9ZpL2mVb8")
	long := strings.Repeat(".", maxLine-6) + "x7Kq9ZpL2mVb8" + strings.Repeat(".", 4*logEvidence)
	kept := abridge([]supervise.Line{{Text: long}}, time.Time{}, nil, logEvidence, secrets)
	NewWithT(t).Expect(kept).To(ConsistOf(HaveField("Text", HaveLen(maxLine+len("…")))))
	NewWithT(t).Expect(kept[0].Text).NotTo(ContainSubstring("x7"))
}
