package outside

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/suites"
)

func TestWithGinkgo(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "outside")
}

var _ = suites.Describe(suites.Options{Subject: "kubernetes", Focus: []string{"rejection-audited", "message-bounded"}})

var _ = It("finds a request in the audit log", func(ctx SpecContext) {
	env := harness.New(GinkgoT(), harness.Options{})
	_, err := kubernetes.NewForConfigOrDie(env.RESTConfig()).CoreV1().Secrets("default").Get(ctx, "missing", metav1.GetOptions{})
	Expect(err).To(HaveOccurred())
	Eventually(env.Audit().Entries, "10s").Should(audit.HaveRequest(audit.Request{Resource: "secrets", Name: "missing", Code: 404}))
})
