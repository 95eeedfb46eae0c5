package controller_test

import (
	"context"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	examplev1 "github.com/telltale/telltale/examples/operator/api/v1"
	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/harness/conditions"
)

func website(name, page string) *examplev1.Website {
	return &examplev1.Website{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: examplev1.WebsiteSpec{Page: page}}
}

func latest(ctx context.Context, site *examplev1.Website) func() (*examplev1.Website, error) {
	return func() (*examplev1.Website, error) {
		now := &examplev1.Website{}
		return now, k8sClient.Get(ctx, client.ObjectKeyFromObject(site), now)
	}
}

var _ = Describe("a Website", func() {
	It("gets the default image, and needs a page", func(ctx SpecContext) {
		site := website("plain", "hello")
		Expect(k8sClient.Create(ctx, site)).To(Succeed())
		Expect(site.Spec.Image).To(Equal("nginx"))
		Expect(k8sClient.Create(ctx, website("blank", " "))).To(MatchError(ContainSubstring("spec.page must not be blank")))
	})

	It("says why its ConfigMap cannot be written, and goes on once it can", func(ctx SpecContext) {
		fault, err := proxy.Inject(apiproxy.Fault{
			Route: apiproxy.Route{Verb: "create", Resource: "configmaps"}, Namespace: "default", Name: "denied", Effect: apiproxy.Refuse(http.StatusForbidden),
		})
		Expect(err).NotTo(HaveOccurred())
		site := website("denied", "hello")
		Expect(k8sClient.Create(ctx, site)).To(Succeed())
		Eventually(latest(ctx, site)).Should(conditions.Have(conditions.Condition{Type: "Ready", Reason: "ReconcileFailed", Message: "forbidden", Current: true}))
		fault.Lift()
		Eventually(latest(ctx, site)).Should(conditions.Have(conditions.Condition{Type: "Ready", Reason: "Progressing"}))
	})
})
