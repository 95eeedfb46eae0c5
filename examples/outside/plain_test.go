// Package outside shows telltale's library in use from another module.
package outside

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/harness/events"
	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/suites"
)

func TestAHeldCacheShowsInTheAuditLog(t *testing.T) {
	g, env := NewWithT(t), harness.New(t, harness.Options{})
	release, err := env.HoldCache(t.Context(), schema.GroupResource{Resource: "podtemplates"})
	g.Expect(err).NotTo(HaveOccurred())
	defer release()

	core := kubernetes.NewForConfigOrDie(env.RESTConfig()).CoreV1()
	_, _ = core.RESTClient().Get().Resource("podtemplates").Param("watch", "true").MaxRetries(0).Watch(t.Context())
	g.Eventually(env.Audit().Entries, "10s").Should(audit.HaveRequest(audit.Request{Verb: "watch", Resource: "podtemplates", Code: 429}))
}

func TestAWarningIsRecorded(t *testing.T) {
	g, env := NewWithT(t), harness.New(t, harness.Options{})
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}

	_, err := kubernetes.NewForConfigOrDie(env.RESTConfig()).CoreV1().Events("default").Create(t.Context(), &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "web.1"}, Type: "Warning", Reason: "BackOff", Count: 3,
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: "default", Name: "web"},
	}, metav1.CreateOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(env.Events().For(pod), "10s").Should(And(events.HaveWarning("BackOff"), events.HaveTimes("BackOff", 3)))
}

func TestTheCloudIsDown(t *testing.T) {
	g := NewWithT(t)
	cloud, err := openstack.Start(openstack.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer cloud.Close()
	g.Expect(cloud.Inject(openstack.Fault{Effect: openstack.Refuse(http.StatusServiceUnavailable)})).Error().NotTo(HaveOccurred())

	response, err := cloud.Client().Post(strings.TrimSuffix(cloud.AuthURL(), "/")+"/auth/tokens", "application/json", strings.NewReader("{}"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(response.Body.Close()).To(Succeed())
	g.Expect(cloud.Calls()).To(ConsistOf(HaveField("Status", http.StatusServiceUnavailable)))
}

// One call runs a suite. For your operator, give its subject file and leave out the focus.
func TestConformance(t *testing.T) {
	suites.Run(t, suites.Options{Subject: "kubernetes", Focus: []string{"watch-rejected", "reason-annotated"}})
}
