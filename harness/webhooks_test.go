package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/internal/dev/testbed"
)

type hub struct{ metav1.PartialObjectMetadata }

func (*hub) Hub() {}

type spoke struct{ metav1.PartialObjectMetadata }

func (*spoke) ConvertTo(conversion.Hub) error   { return nil }
func (*spoke) ConvertFrom(conversion.Hub) error { return nil }

// Admission is tested by the example operator's suite.
func TestAKindWithAHubIsConvertedByTheWebhookServer(t *testing.T) {
	g, crd, tmp, types := NewWithT(t), filepath.Join(t.TempDir(), "crd.yaml"), t.TempDir(), runtime.NewScheme()
	t.Setenv("TMPDIR", tmp)
	g.Expect(os.WriteFile(crd, []byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: toys.example.com},
spec: {group: example.com, scope: Cluster, names: {kind: Toy, plural: toys}, versions: [
{name: v1, served: true, storage: true, schema: &s {openAPIV3Schema: {type: object}}}, {name: v2, served: true, storage: false, schema: *s}]}}`), 0o600)).To(Succeed())
	types.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Toy"}, &hub{})
	types.AddKnownTypeWithName(schema.GroupVersionKind{Group: "example.com", Version: "v2", Kind: "Toy"}, &spoke{})
	given := &envtest.WebhookInstallOptions{}
	env := harness.New(t, harness.Options{CRDs: []string{crd}, Scheme: types, Webhooks: given})

	installed, err := apiextensions.NewForConfigOrDie(env.RESTConfig()).ApiextensionsV1().CustomResourceDefinitions().Get(t.Context(), "toys.example.com", metav1.GetOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	served, target := env.Webhooks(), installed.Spec.Conversion.Webhook.ClientConfig
	g.Expect(target.URL).To(HaveValue(Equal(fmt.Sprintf("https://127.0.0.1:%d/convert", served.LocalServingPort))))
	g.Expect(os.ReadFile(filepath.Join(served.LocalServingCertDir, "tls.crt"))).To(Equal(target.CABundle))
	g.Expect(*given).To(BeZero())
	g.Expect(env.Stop()).To(Succeed())
	testbed.ExpectNoFiles(t, tmp)
}
