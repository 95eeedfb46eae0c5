package outside

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	clientevents "k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/harness/conditions"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/suites"
)

// One call runs a scenario, or a sweep. For your operator, leave out the focus.
func TestAnOperatorFromItsManifest(t *testing.T) {
	manager, manifest := filepath.Join(t.TempDir(), "manager"), []string{"../operator/config/rendered.yaml"}
	output, err := exec.CommandContext(t.Context(), "go", "build", "-C", "../operator", "-o", manager, "./cmd").CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))

	suites.Run(t, suites.Options{Scenario: "testdata/scenario.yaml", Binary: manager, Install: manifest})
	suites.Run(t, suites.Options{Workload: "testdata/workload.yaml", Binary: manager, Install: manifest, Focus: []string{"create.create-configmaps.failing"}})
}

func TestInPlaceOfEnvtest(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	hook := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "guard"}, Webhooks: []admissionv1.ValidatingWebhook{{
		Name: "guard.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Path: new("guard")}},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
		}},
	}}}
	env := harness.New(t, harness.Options{
		Scheme: scheme.Scheme, Webhooks: &envtest.WebhookInstallOptions{ValidatingWebhooks: []*admissionv1.ValidatingWebhookConfiguration{hook}},
	})
	clients, login := kubernetes.NewForConfigOrDie(env.RESTConfig()), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "login"}}

	// The webhook is in force, and nothing serves it.
	_, err := clients.CoreV1().Secrets("default").Create(ctx, login, metav1.CreateOptions{})
	g.Expect(err).To(MatchError(ContainSubstring("%s:%d", env.Webhooks().LocalServingHost, env.Webhooks().LocalServingPort)))
	g.Eventually(func() string { apiserver, _ := env.Output(); return apiserver }).Should(ContainSubstring("guard.example.com"))

	// A fault on one object, for a user of its own.
	user, err := env.AddUser(envtest.User{Name: "operator", Groups: []string{"system:masters"}}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	proxy, err := apiproxy.Start(user.Config())
	g.Expect(err).NotTo(HaveOccurred())
	defer proxy.Close()
	g.Expect(proxy.Inject(apiproxy.Fault{Namespace: "default", Name: "login", Effect: apiproxy.Refuse(http.StatusForbidden)})).Error().NotTo(HaveOccurred())
	secrets := kubernetes.NewForConfigOrDie(proxy.RESTConfig()).CoreV1().Secrets("default")
	_, err = secrets.Get(ctx, "login", metav1.GetOptions{})
	g.Expect(err).To(MatchError(ContainSubstring("forbidden")))
	_, err = secrets.Get(ctx, "other", metav1.GetOptions{})
	g.Expect(err).To(MatchError(ContainSubstring("not found")))

	// A series of Events, from the real recorder.
	broadcaster := clientevents.NewBroadcaster(&clientevents.EventSinkImpl{Interface: clients.EventsV1()})
	defer broadcaster.Shutdown()
	g.Expect(broadcaster.StartRecordingToSinkWithContext(ctx)).To(Succeed())
	for times := 1; times <= 2; times++ { // the recorder can lose the race between two that are sent at once
		broadcaster.NewRecorder(scheme.Scheme, "example.com/operator").Eventf(login, nil, "Warning", "Denied", "Read", "no")
		g.Eventually(env.Events().For(login), "30s").Should(events.HaveAtLeast("Denied", times))
	}
}

func TestACondition(t *testing.T) {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
	budget.Status.Conditions = []metav1.Condition{{Type: "DisruptionAllowed", Status: metav1.ConditionFalse, Reason: "InsufficientPods", ObservedGeneration: 1}}
	NewWithT(t).Expect(budget).To(And(
		conditions.Have(conditions.Condition{Type: "DisruptionAllowed", Reason: "InsufficientPods"}), Not(conditions.Have(conditions.Condition{Current: true}))))
}
