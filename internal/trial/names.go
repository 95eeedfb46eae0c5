package trial

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/stage"
)

// NamesFor returns the resources and the calls that the scenario will find on a subject's plane.
func (sc *Scenario) NamesFor(file *subjectfile.File) (scenario.Names, error) {
	n := scenario.Names{InCluster: file.Deployed(), Rules: rule.StandaloneNames(), Resources: map[string]string{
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
	if file.Manifest != nil {
		n.Shipped = file.Manifest.Custom
	}
	crds, err := (&stage.Case{Subject: file}).CRDs()
	if err != nil {
		return n, err
	}
	more, err := manifest.OfKind[apiextensionsv1.CustomResourceDefinition](sc.Objects(), "CustomResourceDefinition")
	for _, crd := range append(more, crds...) {
		n.Resources[crd.Name] = crd.Spec.Names.Kind
	}
	return n, err
}
