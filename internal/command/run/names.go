package run

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/spec"
)

// namesOf returns the resources and the calls that a scenario will find on its plane.
func namesOf(c spec.Case, f *scenario.File) (scenario.Names, error) {
	n := scenario.Names{Rules: judge.EvidentRules(), Resources: map[string]string{
		"customresourcedefinitions.apiextensions.k8s.io": "CustomResourceDefinition", "apiservices.apiregistration.k8s.io": "APIService",
	}}
	for kind := range scheme.Scheme.AllKnownTypes() {
		object, _ := scheme.Scheme.New(kind) // it is known
		if _, stored := object.(metav1.Object); stored && kind.Group != "extensions" && !strings.HasSuffix(kind.Kind, "Scale") {
			resource, _ := meta.UnsafeGuessKindToResource(kind)
			n.Resources[resource.GroupResource().String()] = kind.Kind
		}
	}
	for _, route := range openstack.ServedRoutes() {
		n.Cloud = append(n.Cloud, record.Call{Service: string(route.Service), Verb: route.Method, Resource: route.Path})
	}
	crds, err := c.CRDs()
	if err != nil {
		return n, err
	}
	more, err := manifest.OfKind[apiextensionsv1.CustomResourceDefinition](f.Objects(), "CustomResourceDefinition")
	for _, crd := range append(more, crds...) {
		n.Resources[crd.Name] = crd.Spec.Names.Kind
	}
	return n, err
}
