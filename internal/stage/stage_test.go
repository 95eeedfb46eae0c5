package stage

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/report"
)

func TestAStageOnARealPlane(t *testing.T) {
	g := NewWithT(t)
	etcd, err := binaries.Source{}.Stock(t.Context(), binaries.Etcd)
	g.Expect(err).NotTo(HaveOccurred())
	apiserver, err := binaries.Source{}.Stock(t.Context(), binaries.APIServer)
	g.Expect(err).NotTo(HaveOccurred())
	stage := NewStage(Config{Etcd: etcd, APIServer: apiserver, Out: t.TempDir()})
	defer func() { g.Expect(stage.Close()).To(Succeed()) }()
	check := func(run func(*Session) error, needs ...plane.Capability) report.Result {
		c := aCase(run)
		c.Plane.APIServer, c.Needs, c.Evidence = true, needs, "r"
		return stage.Check(t.Context(), c)
	}
	create := func(s *Session) error {
		return s.Client.Create(s.Ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "c"}})
	}

	g.Expect(check(create).Outcome).To(Equal(report.Passed))
	g.Expect(check(create).Outcome).To(Equal(report.Passed), "what one creates is gone for the next")
	g.Expect(check(create, plane.Kubelets).Outcome).To(Equal(report.Skipped))
	reportOnce := func(s *Session) error {
		s.RemovesEvents = true
		event := &corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "e"}, InvolvedObject: corev1.ObjectReference{Namespace: "default"}}
		return errors.Join(s.Record(), s.Plane.Client.Create(s.Ctx, event), s.Events.Sync(s.Ctx))
	}
	g.Expect(check(reportOnce).Outcome).To(Equal(report.Passed))
	g.Expect(check(reportOnce).Outcome).To(Equal(report.Passed), "an Event that somebody else has made is gone too")
	stuck := check(func(s *Session) error {
		s.Defer(func(context.Context) error { return errors.New("stuck") })
		return nil
	})
	g.Expect(stuck).To(And(HaveField("Outcome", report.Error), HaveField("Cause", "cleaning up: stuck")))

	leaky := check(func(s *Session) error {
		s.Secrets.Add("correct-horse")
		s.Logf("correct-horse is changed")
		return Fail("no correct-horse", "correct-horse")
	})
	entries, err := evidence.Read(filepath.Join(stage.Out, "r"))
	g.Expect(leaky.Outcome, err).To(Equal(report.Failed))
	g.Expect(fmt.Sprint(leaky, entries)).To(And(ContainSubstring("[REDACTED] is changed"), Not(ContainSubstring("correct-horse"))))

	dead := check(func(s *Session) error {
		s.Plane.Etcd.Kill()
		return Fail("an answer", "none")
	})
	g.Expect(dead.Outcome).To(Equal(report.Error), "a failure on a dead plane is no verdict")
	g.Expect(stage.Unusable(aCase(nil))).To(Equal(AllSubjects))
	g.Expect(check(create)).To(And(HaveField("Outcome", report.Error), HaveField("Cause", dead.Cause)))
}

func TestAPlaneThatIsSlowToStartIsReplaced(t *testing.T) {
	t.Parallel() // it waits for a minute
	g, dir := NewWithT(t), t.TempDir()
	hangsOnce := testbed.Script(t, filepath.Join(dir, "kube-apiserver"),
		fmt.Sprintf(`if mkdir %q; then exec sleep 600; fi; exec %q "$@"`, filepath.Join(dir, "started"), testbed.Stock(t, binaries.APIServer)))
	stage := NewStage(Config{Etcd: testbed.Stock(t, binaries.Etcd), APIServer: hangsOnce})
	defer func() { g.Expect(stage.Close()).To(Succeed()) }()
	c := aCase(func(*Session) error { return nil })
	c.Plane.APIServer = true
	g.Expect(stage.Check(t.Context(), c)).To(And(HaveField("Outcome", report.Passed), HaveField("Notes", ConsistOf(ContainSubstring("another took its place")))))
	g.Expect(stage.Unusable(c)).To(Equal(NoSubject))
}
