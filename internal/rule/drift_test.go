package rule

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/record"
)

// successor is a new object with the name of an old one.
func successor(old record.Ref) record.Ref {
	old.UID += "2"
	return old
}

func TestDrift(t *testing.T) {
	c := configMap("c")
	tampered := func(f record.Fault, waited float64) story {
		return created.with(upset(record.Running, "configmap-c", f, c, 3.5), step(record.Running, record.Mend, 4, 4+waited),
			func(r *record.Record) { r.Faults[0].Victim = c })
	}
	deleted := tampered(deletedFault, 60).with(gone(4, "c"))
	changed := tampered(changedFault, 60).with(func(r *record.Record) { r.Faults[0].Field = "/data/size" }, object(4, c, "", "data: {size: changed}"))
	warned := deleted.with(event(5, theW, true, "the ConfigMap is gone"))
	const left = "drift.running.configmap-c"
	verdicts{
		"left gone":               {deleted, left},
		"another kind is made":    {deleted.with(owned(5, record.Ref{Resource: "secrets", Kind: "Secret", Name: "c", UID: "s"}, "")), left},
		"somebody else's changes": {deleted.with(object(5, configMap("theirs"), "", "")), left},
		"under another name":      {deleted.with(child(5, "c-2", "")), ""},
		"put back, and lost":      {deleted.with(object(5, successor(c), "", ""), gone(6, "c2")), left},
		"not ready, and ready":    {deleted.with(widget(5, "phase: Pending"), ready(6)), left},
		"put back":                {deleted.with(object(50, successor(c), "", "")), ""},
		"no longer ready":         {deleted.with(widget(5, "phase: Pending")), ""},
		"ready, but degraded":     {deleted.with(widget(5, `phase: Ready, conditions: [{type: Degraded, status: "True"}]`)), ""},
		"kept by a finalizer":     {tampered(deletedFault, 60), ""},
		"a wait that was cut off": {tampered(deletedFault, 10).with(gone(4, "c")), ""},
		"only a Warning":          {warned, ""},
		"left changed":            {changed, ""},
	}.check(t, clean)
	verdicts{
		"only a Warning": {warned, left},
		"left changed":   {changed, left + ".changed"},
		"changed back":   {changed.with(object(5, c, "", "data: {size: one}")), ""},
	}.checkStrict(t, clean)
}

func TestWhichChildrenMayBeLeft(t *testing.T) {
	for _, c := range []struct {
		resource, kind, fields, owner string
		left                          bool
	}{
		{"jobs.batch", "Job", "", "", true},
		{"pipelineruns.example.com", "PipelineRun", "", "", false},
		{"pods", "Pod", "spec: {restartPolicy: Never}", "", true},
		{"things.example.com", "Thing", `status: {conditions: [{type: Complete, status: "True"}]}`, "", true},
		{"services", "Service", "", "phase: Completed", true},
		{"services", "Service", "", `phase: Succeeded, completionTime: "2026-01-01T00:00:00Z"`, true},
		{"services", "Service", "", `conditions: [{type: Available, status: "True"}, {type: Completed, status: "True"}]`, false},
		{"services", "Service", "", `phase: Succeeded, finishedAt: "2026-01-01T00:00:00Z"`, true},
		{"services", "Service", "", `conditions: [{type: Ready, status: "True"}], completionTime: "2026-01-01T00:00:00Z"`, false},
		{"pods", "Pod", "spec: {}", "", false},
		{"cronjobs.batch", "CronJob", "", "", false},
		{"recorders.example.com", "Recorder", "", "", false},
		{"things.example.com", "Thing", `status: {conditions: [{type: Complete, status: "False"}]}`, "", false},
		{"services", "Service", "", "phase: Succeeded", false},
	} {
		r := created.with(object(2, record.Ref{Resource: c.resource, Kind: c.kind, Name: "x", UID: "x"}, "", c.fields), widget(2, c.owner)).record()
		NewWithT(t).Expect(analysis.MayBeLeft(r, r.Latest(r.End)["x"], r.End) != "").To(Equal(c.left), "%v", c)
	}
}

func TestAChildMustBePutBackWhole(t *testing.T) {
	c := configMap("c")
	back := func(fields string) story {
		return created.with(upset(record.Running, "configmap-c", deletedFault, c, 3.5), func(r *record.Record) { r.Faults[0].Victim = c }, gone(4, "c"),
			object(4.1, successor(c), "", fields), step(record.Running, record.Mend, 4, 4.1), step(record.Running, record.Converge, 5, 11))
	}
	verdicts{"whole": {back("data: {size: one}"), ""}, "empty": {back(""), "drift.running.configmap-c"}}.check(t, clean)
}

func TestAKindsNameExcusesOnlyAChildThatTheSubjectDoesNotNeed(t *testing.T) {
	backup := record.Ref{Resource: "backups.example.com", Kind: "Backup", Namespace: "ns", Name: "b", UID: "b"}
	deleted := func(fields string) story {
		return created.with(owned(1.1, backup, ""), object(1.15, backup, "", fields), upset(record.Running, "backup-b", deletedFault, backup, 3.5),
			func(r *record.Record) { r.Faults[0].Victim = backup }, gone(4, "b"), step(record.Running, record.Mend, 4, 64), step(record.Running, record.Recheck, 64, 70))
	}
	const finding = "drift.running.backup-b"
	verdicts{
		"it has had its answer":      {deleted("status: {size: 3}"), ""},
		"it is back after a restart": {deleted("status: {size: 3}").with(object(66, successor(backup), "", "")), finding},
		"it has no status":           {deleted(""), finding},
	}.check(t, clean)
}
