package watchcache

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/record/evidence"
)

// storedVersion is also the preferred one, so a cluster's own controllers are not disturbed by the fault.
const storedVersion = "v1"

// convertedVersions each have a cache of their own, which needs the conversion webhook to fill.
var convertedVersions = []string{"v1beta1", "v1beta2", "v1beta3"}

// convertedCache is the cache of a custom resource in a version that is not the stored one.
type convertedCache struct {
	*cache
	crd *apiextensionsv1.CustomResourceDefinition
}

// customCache makes a CRD with one object, and returns a cache that is serving and is held by switching to the webhook.
func customCache(s *conformance.Scene, webhook *apiextensionsv1.WebhookClientConfig) convertedCache {
	group := s.Name("api") + ".telltale.test"
	c := convertedCache{cache: newCache(s, schema.GroupVersionResource{Group: group, Version: convertedVersions[0], Resource: "widgets"})}
	c.crd = &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "widgets", Kind: "Widget"},
		},
	}
	for _, version := range append([]string{storedVersion}, convertedVersions...) {
		c.crd.Spec.Versions = append(c.crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: version == storedVersion,
			Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
		})
	}
	c.object = func(name string) client.Object {
		widget := &unstructured.Unstructured{}
		widget.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: storedVersion, Kind: "Widget"})
		widget.SetNamespace(c.namespace)
		widget.SetName(name)
		return widget
	}
	s.Create(c.crd)
	s.Must(s.Plane.AwaitCRD(s.Ctx, c.crd.Name), "making a custom resource")
	s.Create(c.object("seed"))

	c.hold = func() {
		s.Logf("the conversion webhook of widgets fails")
		s.Must(c.convertBy(s.Ctx, webhook), "breaking the conversion")
		s.Await("the conversion to fail", func() error {
			if a := c.get(c.path() + "/seed"); a.code != http.StatusInternalServerError || !strings.Contains(a.status.Message, "conversion webhook") {
				return errors.New(a.String())
			}
			return nil
		})
	}
	c.release = func() {
		s.Logf("widgets need no conversion webhook any more")
		s.Must(c.convertBy(s.Ctx, nil), "repairing the conversion")
	}
	s.Defer(func(ctx context.Context) error { return c.convertBy(ctx, nil) })
	c.served()
	return c
}

// convertBy sets the CRD's conversion webhook, or with nil removes it.
func (c convertedCache) convertBy(ctx context.Context, webhook *apiextensionsv1.WebhookClientConfig) error {
	conversion := apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
	if webhook != nil {
		conversion.Strategy = apiextensionsv1.WebhookConverter
		conversion.Webhook = &apiextensionsv1.WebhookConversion{ClientConfig: webhook, ConversionReviewVersions: []string{"v1"}}
	}
	patch := fmt.Appendf(nil, `[{"op":"add","path":"/spec/conversion","value":%s}]`, evidence.Raw(conversion))
	return c.scene.Client.Patch(ctx, c.crd.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
}

// refusedFor waits for a refusal that names the cause. The very first may come before the cache has met it.
func (c convertedCache) refusedFor(version, cause string) answer {
	resource := c.resource
	resource.Version = version
	return c.eventually(apiPath(resource, "namespaces", c.namespace)+"?watch=true&resourceVersion=0", beRefused(cause))
}

// missingWebhook is a webhook behind a Service that does not exist. It fails on every plane, and the apiserver connects
// to nothing. Its name and path appear in the cause.
func missingWebhook(s *conformance.Scene, path string) *apiextensionsv1.WebhookClientConfig {
	path += "/convert"
	return &apiextensionsv1.WebhookClientConfig{Service: &apiextensionsv1.ServiceReference{Namespace: s.Namespace(), Name: s.Name("webhook"), Path: &path}}
}

// refusingWebhook is a real webhook that answers Failure, with a message that depends on the version asked for.
func refusingWebhook(s *conformance.Scene, message func(version string) string) *apiextensionsv1.WebhookClientConfig {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review apiextensionsv1.ConversionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
			http.Error(w, "not a ConversionReview", http.StatusBadRequest)
			return
		}
		_, version, _ := strings.Cut(review.Request.DesiredAPIVersion, "/")
		review.Request, review.Response = nil, &apiextensionsv1.ConversionResponse{
			UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusFailure, Message: message(version)},
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	}))
	s.Defer(func(context.Context) error { server.Close(); return nil })
	bundle, err := cert.EncodeCertificates(server.Certificate())
	s.Must(err, "starting the webhook")
	return &apiextensionsv1.WebhookClientConfig{URL: &server.URL, CABundle: bundle}
}
