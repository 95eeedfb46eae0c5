package harness_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	clientevents "k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/internal/dev/testbed"
)

func TestMain(m *testing.M) {
	_ = os.Setenv("TELLTALE_OFFLINE", "1")
	if os.Getenv(victimVariable) != "" {
		beVictim(m)
		return
	}
	goleak.VerifyTestMain(m)
}

func tryWatch(ctx context.Context, clients *kubernetes.Clientset, resource string) (watch.Interface, error) {
	return clients.CoreV1().RESTClient().Get().Resource(resource).Param("watch", "true").MaxRetries(0).Watch(ctx)
}

func TestAPlane(t *testing.T) {
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	env := harness.New(t, harness.Options{})
	clients := kubernetes.NewForConfigOrDie(env.RESTConfig())
	c, err := client.New(env.RESTConfig(), client.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	t.Run("enforces RBAC and audits it", func(t *testing.T) {
		g := NewWithT(t)
		config := env.RESTConfig()
		config.Impersonate.UserName = "nobody"
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").Get(t.Context(), "s", metav1.GetOptions{})
		g.Expect(apierrors.IsForbidden(err)).To(BeTrue(), "%v", err)
		g.Eventually(env.Audit().Entries, testbed.Patience).Should(audit.HaveRequest(audit.Request{Verb: "get", Resource: "secrets", Name: "s", Code: 403}))
	})

	t.Run("records both Event APIs", func(t *testing.T) {
		g := NewWithT(t)
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "object"}}
		g.Expect(c.Create(t.Context(), object)).To(Succeed())
		ref := corev1.ObjectReference{Kind: "ConfigMap", Namespace: "default", Name: object.Name, UID: object.UID}
		named := metav1.ObjectMeta{Namespace: "default", GenerateName: "e-"}
		g.Expect(c.Create(t.Context(), &corev1.Event{ObjectMeta: named, InvolvedObject: ref, Type: "Normal", Reason: "Old", Count: 3})).To(Succeed())
		series := &eventsv1.Event{
			ObjectMeta: named, Regarding: ref, Type: "Warning", Reason: "New", Note: "the note", Action: "Test",
			EventTime: metav1.NowMicro(), ReportingController: "example.com/test", ReportingInstance: "one",
		}
		g.Expect(c.Create(t.Context(), series)).To(Succeed())
		series.Series = &eventsv1.EventSeries{Count: 4, LastObservedTime: metav1.NowMicro()}
		g.Expect(c.Update(t.Context(), series)).To(Succeed())

		want := And(events.HaveNormal("Old"), events.HaveTimes("Old", 3), events.HaveWarning("New"), events.HaveTimes("New", 4))
		g.Eventually(env.Events().For(object), testbed.Patience).Should(want)
		g.Expect(env.Events().Sync(t.Context())).To(Succeed())
		g.Expect(env.Events().For(object)()).To(And(want, ContainElement(HaveField("Event.Message", "the note"))))
	})

	t.Run("does not take a real recorder's series for two", func(t *testing.T) {
		g, pod := NewWithT(t), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "noisy"}}
		broadcaster := clientevents.NewBroadcaster(&clientevents.EventSinkImpl{Interface: clients.EventsV1()})
		defer broadcaster.Shutdown()
		g.Expect(broadcaster.StartRecordingToSinkWithContext(t.Context())).To(Succeed())
		recorder, seen := broadcaster.NewRecorder(scheme.Scheme, "example.com/test"), env.Events().For(pod)
		recorder.Eventf(pod, nil, "Warning", "Often", "Test", "again")
		g.Eventually(seen, testbed.Patience).Should(events.HaveTimes("Often", 1))
		for range 4 {
			recorder.Eventf(pod, nil, "Warning", "Often", "Test", "again")
		}
		g.Eventually(seen, testbed.Patience).Should(And(events.HaveAtLeast("Often", 2), Not(events.HaveTimes("Often", 1))))
		all, err := seen()
		g.Expect(all.Times("Often"), err).To(Equal(2), "the recorder holds back the other three")
		g.Expect(events.HaveTimes("Often", 2).Match(all)).Error().To(MatchError(ContainSubstring("2 time(s) or more")))
	})

	t.Run("adds a user, and keeps its programs' output", func(t *testing.T) {
		g := NewWithT(t)
		user, err := env.AddUser(envtest.User{Name: "guest"}, nil)
		g.Expect(err).NotTo(HaveOccurred())
		_, err = kubernetes.NewForConfigOrDie(user.Config()).CoreV1().Secrets("default").Get(t.Context(), "s", metav1.GetOptions{})
		g.Expect(err).To(MatchError(ContainSubstring(`User "guest" cannot get`)))
		apiserver, etcd := env.Output()
		g.Expect(apiserver).To(ContainSubstring("Serving securely"))
		g.Expect(etcd).To(ContainSubstring("etcd"))
	})

	t.Run("holds a cache that etcd knows by another name", func(t *testing.T) {
		g := NewWithT(t)
		release, err := env.HoldCache(t.Context(), schema.GroupResource{Resource: "replicationcontrollers"})
		g.Expect(err).NotTo(HaveOccurred())
		_, err = tryWatch(t.Context(), clients, "replicationcontrollers")
		g.Expect(apierrors.IsTooManyRequests(err)).To(BeTrue(), "%v", err)
		release()
		var served watch.Interface
		g.Eventually(func() (err error) {
			served, err = tryWatch(t.Context(), clients, "replicationcontrollers")
			return err
		}, testbed.Patience).Should(Succeed())
		served.Stop()
	})

	t.Run("stops with watches open and a cache held", func(t *testing.T) {
		g := NewWithT(t)
		var watches []watch.Interface
		for range 20 {
			w, err := tryWatch(t.Context(), clients, "secrets")
			g.Expect(err).NotTo(HaveOccurred())
			defer w.Stop()
			watches = append(watches, w)
		}
		_, err := env.HoldCache(t.Context(), schema.GroupResource{Resource: "podtemplates"})
		g.Expect(err).NotTo(HaveOccurred())

		g.Expect([]error{env.Stop(), env.Stop()}).To(HaveEach(Succeed()))
		g.Expect(testbed.Under(t, tmp)).To(BeEmpty())
		testbed.ExpectNoFiles(t, tmp)
		for _, w := range watches {
			g.Eventually(w.ResultChan(), testbed.Patience).Should(BeClosed())
		}
	})
}

func TestTheControllerManagerDoesWhatEnvtestLeavesUndone(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	c, err := client.New(harness.New(t, harness.Options{ControllerManager: true}).RESTConfig(), client.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	create := func(object client.Object) { g.Expect(c.Create(ctx, object)).To(Succeed()) }
	gone := func(object client.Object) func() bool {
		return func() bool { return apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(object), object)) }
	}

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "doomed"}}
	create(namespace)
	create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "doomed", Name: "content"}})
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owner"}}
	create(owner)
	owned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "owned",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID}}}}
	create(owned)
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "budget"},
		Spec: policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(2)), Selector: &metav1.LabelSelector{}}}
	create(budget)
	g.Expect([]error{c.Delete(ctx, namespace), c.Delete(ctx, owner)}).To(HaveEach(Succeed()))

	g.Eventually(gone(owned), testbed.Patience, "100ms").Should(BeTrue())
	g.Eventually(func() (int32, error) {
		err := c.Get(ctx, client.ObjectKeyFromObject(budget), budget)
		return budget.Status.DesiredHealthy, err
	}, testbed.Patience, "100ms").Should(BeEquivalentTo(2))
	g.Eventually(gone(namespace), testbed.Patience, "100ms").Should(BeTrue())
}

func TestBadOptionsAreRefusedWithTheCause(t *testing.T) {
	empty := t.TempDir()
	for want, o := range map[string]harness.Options{
		"etcd in the assets folder":          {Assets: empty},
		"mine: file does not exist":          {APIServer: filepath.Join(empty, "mine")},
		"holds no CustomResourceDefinition":  {CRDs: []string{empty}},
		"preparing the webhooks":             {Webhooks: &envtest.WebhookInstallOptions{Paths: []string{filepath.Join(empty, "none")}}},
		"unsupported Kubernetes version":     {Kubernetes: "2.0"},
		"is not of the form --name=value":    {APIServerFlags: []string{"verbose"}},
		"unknown flag: --no-such":            {APIServerFlags: []string{"--no-such=1"}},
		"--audit-log-path cannot be changed": {APIServerFlags: []string{"--audit-log-path=-"}},
	} {
		_, err := harness.Start(t.Context(), o)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
