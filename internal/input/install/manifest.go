// Package install reads an operator's installation: a manifest, a chart, a kustomization, an OLM bundle or a Crossplane package.
// It sorts the objects into what a plane can be given, what runs as a process, and what is left out.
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
	// Lasting holds the objects that are created once for each plane, namespaces first. The subject may change the objects in the
	// other fields, so they are created again for each trial.
	Lasting []*unstructured.Unstructured
	// Settings holds Secrets and ConfigMaps, Webhooks holds webhook configurations, and Custom holds custom resources.
	Settings, Webhooks, Custom []*unstructured.Unstructured
	// Certificates are issued by telltale, in place of cert-manager.
	Certificates []Certificate
	Issuers      []Issuer
	// Containers lists every container of the manifest. After Choose, it lists only those that run.
	Containers []Container
	// LeftOut says what is not installed, and why.
	LeftOut []string
	// Digest stands for what the manifest was made from: the files and values of a chart, and the objects of any other source.
	Digest []byte
	// Examples is a bundle's alm-examples, a JSON list of objects.
	Examples string `json:"-"`
}

type role int

const (
	lasting role = iota + 1
	setting
	webhook
	runs
	certificate
	issuer
)

type kindInfo struct {
	role       role
	namespaced bool
}

var kinds = map[string]kindInfo{
	"Namespace": {lasting, false}, "ServiceAccount": {lasting, true}, "Service": {lasting, true},
	"Role.rbac.authorization.k8s.io": {lasting, true}, "RoleBinding.rbac.authorization.k8s.io": {lasting, true},
	"ClusterRole.rbac.authorization.k8s.io": {lasting, false}, "ClusterRoleBinding.rbac.authorization.k8s.io": {lasting, false},
	"PriorityClass.scheduling.k8s.io": {lasting, false}, "StorageClass.storage.k8s.io": {lasting, false}, "IngressClass.networking.k8s.io": {lasting, false},
	"Secret": {setting, true}, "ConfigMap": {setting, true},
	"MutatingWebhookConfiguration.admissionregistration.k8s.io":   {webhook, false},
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io": {webhook, false},
	"Deployment.apps": {runs, true}, "StatefulSet.apps": {runs, true},
	"Certificate.cert-manager.io": {certificate, true}, "Issuer.cert-manager.io": {issuer, true}, "ClusterIssuer.cert-manager.io": {issuer, false},
}

const crdKind = "CustomResourceDefinition"

// maxObjects is several times what the largest operators ship.
const maxObjects = 2000

// ID identifies an object by its group, kind, namespace and name.
func ID(o *unstructured.Unstructured) string {
	return path.Join(o.GroupVersionKind().GroupKind().String(), cmp.Or(o.GetNamespace(), metav1.NamespaceDefault), o.GetName())
}

// sort fills in the manifest. namespace is for the objects that name none, and may be empty.
func (m *Manifest) sort(objects []*unstructured.Unstructured, namespace string) (err error) {
	if len(objects) > maxObjects {
		return fmt.Errorf("it has more than the limit of %d objects", maxObjects)
	}
	objects = lastOfEach(objects)
	m.CRDs, err = manifest.OfKind[apiextensionsv1.CustomResourceDefinition](objects, crdKind)
	if err != nil {
		return err
	}
	objects, namespace, err = m.unpack(objects, namespace)
	if err != nil {
		return err
	}
	namespace = cmp.Or(namespace, defaultNamespace(objects))
	for _, o := range objects {
		o.SetNamespace(cmp.Or(o.GetNamespace(), namespace))
	}
	omitted := map[string][]string{}
	for _, o := range lastOfEach(objects) {
		kind := o.GroupVersionKind().GroupKind()
		info, crd := kinds[kind.String()], m.CRD(kind)
		if crd != nil {
			info = kindInfo{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
		}
		if !info.namespaced {
			o.SetNamespace("")
		}
		hook := o.GetAnnotations()["helm.sh/hook"]
		switch {
		case kind.Kind == crdKind && o.GroupVersionKind().Version != "v1":
			err = fmt.Errorf("the CRD %s is %s, which Kubernetes has not served since 1.22", o.GetName(), o.GetAPIVersion())
		case kind.Kind == crdKind:
		case hook != "" && !strings.Contains(hook, "install"), info.role == 0 && crd == nil:
			omitted[kind.Kind] = append(omitted[kind.Kind], cmp.Or(o.GetName(), o.GetGenerateName()))
		case o.GetName() == "":
			err = fmt.Errorf("a %s has no metadata.name", kind.Kind)
		default:
			err = m.add(o, info.role)
		}
		if err != nil {
			return err
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(omitted)) {
		m.LeftOut = append(m.LeftOut, kind+" "+strings.Join(omitted[kind], ", "))
	}
	if len(m.Containers) == 0 {
		return errors.New("it has no Deployment, so it does not say how the operator runs: give the whole installation, and not only its CRDs. " +
			"For a Crossplane provider, that is the folder with crossplane.yaml")
	}
	return m.aggregate()
}

// lastOfEach keeps the last of several objects with the same ID, as applying them in order would.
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
	case issuer:
		i, err := manifest.As[Issuer](o)
		if err != nil {
			return err
		}
		m.Issuers = append(m.Issuers, *i)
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

// defaultNamespace returns the namespace for objects that name none. Many charts leave it to helm install, and name it only where they
// bind a role to their ServiceAccount.
func defaultNamespace(objects []*unstructured.Unstructured) string {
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
