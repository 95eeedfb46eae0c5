package rejections

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
)

// asTable writes the test's log as Azure's portal exports AKSAudit.
func asTable(separator rune) string {
	var text strings.Builder
	table := csv.NewWriter(&text)
	table.Comma, table.UseCRLF = separator, true
	_ = table.Write([]string{"TenantId", "AuditId", "Stage", "Verb", "User", "UserAgent", "ObjectRef", "ResponseStatus", "Annotations", "RequestReceivedTime [UTC]"})
	for line := range strings.Lines(exported) {
		row := []string{"tenant"}
		for _, field := range gjson.GetMany(line, "auditID", "stage", "verb", "user", "userAgent", "objectRef", "responseStatus", "annotations") {
			row = append(row, field.String())
		}
		_ = table.Write(append(row, gjson.Get(line, "requestReceivedTimestamp").Time().Format("1/2/2006, 3:04:05.000000 PM")))
	}
	table.Flush()
	return text.String()
}

func TestATableGivesTheAnswerOfTheLog(t *testing.T) {
	g, want := NewWithT(t), scan(t, exported)
	for _, separator := range ",;\t" {
		g.Expect(scan(t, "\ufeff"+asTable(separator))).To(Equal(want))
	}
	g.Expect(scan(t, asTable(',')+"cut,short\r\n\ufeff"+asTable(','))).To(And(
		HaveField("Groups", want.Groups), HaveField("Damage", ConsistOf(HaveField("Line", 14)))))
	_, err := Files(t.Context(), []string{"-"}, strings.NewReader("AuditId,Verb\n1,watch\n"))
	g.Expect(err).To(MatchError(ContainSubstring("such as responseStatus.code")))
}

func gkeEntry(id int, verb, resource, status, rest string, at time.Duration) string {
	return fmt.Sprintf(`{"protoPayload":{"serviceName":"k8s.io","methodName":"io.k8s.x.v1.y.%s","resourceName":%q,"status":%s,`+
		`"authenticationInfo":{"principalEmail":"alice"},"requestMetadata":{"callerSuppliedUserAgent":"agent"},"request":{"verb":"watch","stage":"x"}},`+
		`"timestamp":%q,"operation":{"id":"%d"%s}}`+"\n", verb, resource, status, time.Unix(1e9, 0).Add(at).UTC().Format(time.RFC3339Nano), id, rest)
}

func TestGKEsLogsAreRead(t *testing.T) {
	const initializing, last = `{"code":8,"message":"storage is (re)initializing"}`, `,"last":true`
	g, write := NewWithT(t), gkeEntry(9, "create", "core/v1/namespaces/a/pods/b", `{"code":8}`, last, 0)
	log := write + gkeEntry(1, "watch", "core/v1/namespaces/a/pods", initializing, "", 0) + gkeEntry(1, "watch", "core/v1/namespaces/a/pods", initializing, last, time.Millisecond) +
		gkeEntry(2, "watch", "apps/v1/deployments", `{"code":8}`, last, 0) + gkeEntry(3, "watch", "core/v1/pods", `{}`, last, 0) + gkeEntry(4, "watch", "core/v1/pods", `{"code":7}`, last, 0) +
		gkeEntry(5, "watch", "core/v1/namespaces/a", `{"code":8}`, `},"labels":{"example.com/watch-reject-reason":"custom"`, 0)
	group := func(reason, resource string) OmegaMatcher {
		return And(HaveField("Reason", reason), HaveField("Resource", resource), HaveField("Watches", 1),
			HaveField("Clients", ConsistOf(And(HaveField("User", "alice"), HaveField("UserAgent", "agent")))))
	}
	sum := scan(t, log)
	g.Expect(sum.Groups).To(ConsistOf(group(StorageInitializing, "pods"), group(TooManyRequests, "deployments.apps"), group("custom", "namespaces")))
	g.Expect(sum.Warnings()).To(BeEmpty())
	entries, flattened := strings.Split(strings.TrimSpace(log), "\n"), ""
	g.Expect(scan(t, indented("["+strings.Join(entries, ",")+"]"))).To(Equal(sum), "as gcloud logging read prints it")
	for _, e := range entries {
		flattened += without()(e) + "\n"
	}
	g.Expect(scan(t, flattened)).To(Equal(sum))

	g.Expect(scan(t, write).Warnings()).To(ConsistOf(ContainSubstring("data_access")))
	for export, cause := range map[string]string{write: "data_access", `{"protoPayload":{"methodName":"io.k8s.core.v1.pods.watch"}}`: "cannot be said"} {
		_, err := Files(t.Context(), []string{"-"}, strings.NewReader(export))
		g.Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}
