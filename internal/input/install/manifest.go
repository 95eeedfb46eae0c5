// Package install reads the manifest with which an operator is installed, as helm template or kustomize build prints it,
// and sorts it into what a plane can be given, what runs as a process, and what is left out.
package install

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/manifest"
)

// Manifest is a sorted manifest. Every object of a namespaced kind has a namespace.
type Manifest struct {
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Lasting is made once for a plane, namespaces first. The subject may change the rest, so each trial gets it anew.
	Lasting []*unstructured.Unstructured
	// Settings are Secrets and ConfigMaps, Webhooks their configurations, and Custom the objects of the CRDs.
	Settings, Webhooks, Custom []*unstructured.Unstructured
	// Certificates are for a stand-in to issue.
	Certificates []Certificate
	// Containers are all that could run. After Choose they are those that do.
	Containers []Container
	// LeftOut says what is not installed, and why.
	LeftOut []string
}

type role int

const (
	lasting role = iota + 1
	setting
	webhook
	runs
	certificate
	// implied is done by a stand-in, and not worth a word.
	implied
)

type known struct {
	role       role
	namespaced bool
}

var kinds = map[string]known{
	"Namespace": {lasting, false}, "ServiceAccount": {lasting, true}, "Service": {lasting, true},
	"Role.rbac.authorization.k8s.io": {lasting, true}, "RoleBinding.rbac.authorization.k8s.io": {lasting, true},
	"ClusterRole.rbac.authorization.k8s.io": {lasting, false}, "ClusterRoleBinding.rbac.authorization.k8s.io": {lasting, false},
	"PriorityClass.scheduling.k8s.io": {lasting, false}, "StorageClass.storage.k8s.io": {lasting, false}, "IngressClass.networking.k8s.io": {lasting, false},
	"Secret": {setting, true}, "ConfigMap": {setting, true},
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   {webhook, false},
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io": {webhook, false},
	"Deployment.apps": {runs, true}, "StatefulSet.apps": {runs, true},
	"Certificate.cert-manager.io": {certificate, true}, "Issuer.cert-manager.io": {implied, true},
}

const crdKind = "CustomResourceDefinition"

// maxObjects is several times what the largest operators ship.
const maxObjects = 2000

// Read reads files, or folders of them.
func Read(paths ...string) (*Manifest, error) {
	var objects []*unstructured.Unstructured
	for _, name := range paths {
		more, err := readRendered(name)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	m, err := sorted(objects)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(paths, ", "), err)
	}
	return m, nil
}

// ID tells an object from all others.
func ID(o *unstructured.Unstructured) string {
	return path.Join(o.GroupVersionKind().GroupKind().String(), cmp.Or(o.GetNamespace(), metav1.NamespaceDefault), o.GetName())
}

func sorted(objects []*unstructured.Unstructured) (m *Manifest, err error) {
	if len(objects) > maxObjects {
		return nil, fmt.Errorf("it has more than the limit of %d objects", maxObjects)
	}
	objects = lastOfEach(objects)
	m = &Manifest{}
	m.CRDs, err = manifest.OfKind[apiextensionsv1.CustomResourceDefinition](objects, crdKind)
	if err != nil {
		return nil, err
	}
	home, omitted := homeOf(objects), map[string][]string{}
	for _, o := range objects {
		kind := o.GroupVersionKind().GroupKind()
		is, crd := kinds[kind.String()], m.CRD(kind)
		if crd != nil {
			is = known{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
		}
		o.SetNamespace(cmp.Or(o.GetNamespace(), home))
		if !is.namespaced {
			o.SetNamespace("")
		}
		hook := o.GetAnnotations()["helm.sh/hook"]
		switch {
		case kind.Kind == crdKind && o.GroupVersionKind().Version != "v1":
			err = fmt.Errorf("the CRD %s is %s, which Kubernetes has not served since 1.22", o.GetName(), o.GetAPIVersion())
		case kind.Kind == crdKind, is.role == implied:
		case hook != "" && !strings.Contains(hook, "install"), is.role == 0 && crd == nil:
			omitted[kind.Kind] = append(omitted[kind.Kind], cmp.Or(o.GetName(), o.GetGenerateName()))
		case o.GetName() == "":
			err = fmt.Errorf("a %s has no metadata.name", kind.Kind)
		default:
			err = m.add(o, is.role)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(omitted)) {
		m.LeftOut = append(m.LeftOut, kind+" "+strings.Join(omitted[kind], ", "))
	}
	if len(m.Containers) == 0 {
		return nil, errors.New("it has no Deployment, so it does not say how the operator runs: render the whole installation, and not only its CRDs")
	}
	return m, m.aggregate()
}

// lastOfEach leaves of several objects with one name the last, as applying them in turn would.
func lastOfEach(objects []*unstructured.Unstructured) (unique []*unstructured.Unstructured) {
	place := map[string]int{}
	for _, o := range objects {
		if i, again := place[ID(o)]; again && o.GetName() != "" {
			unique[i] = o
		} else {
			place[ID(o)], unique = len(unique), append(unique, o)
		}
	}
	return unique
}

func (m *Manifest) add(o *unstructured.Unstructured, r role) error {
	switch r {
	case lasting:
		m.Lasting = append(m.Lasting, o)
	case setting:
		m.Settings = append(m.Settings, o)
	case webhook:
		m.Webhooks = append(m.Webhooks, o)
	case runs:
		return m.addContainers(o)
	case certificate:
		c, err := manifest.As[Certificate](o)
		if err != nil {
			return err
		}
		m.Certificates = append(m.Certificates, *c)
	default:
		m.Custom = append(m.Custom, o)
	}
	return nil
}

// CRD returns the manifest's definition of a kind, or nil.
func (m *Manifest) CRD(kind schema.GroupKind) *apiextensionsv1.CustomResourceDefinition {
	for _, crd := range m.CRDs {
		if crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind {
			return crd
		}
	}
	return nil
}

// homeOf returns the namespace for objects that name none. Many charts leave it to helm install, and name it only where they
// bind a role to their ServiceAccount.
func homeOf(objects []*unstructured.Unstructured) string {
	for _, binding := range bindings(objects) {
		for _, subject := range binding.Subjects {
			if subject.Namespace != "" && slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
				return o.GetKind() == rbacv1.ServiceAccountKind && o.GetNamespace() == "" && o.GetName() == subject.Name
			}) {
				return subject.Namespace
			}
		}
	}
	return metav1.NamespaceDefault
}
