package subject

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/servingcert"
)

// IssueCertificates does what cert-manager would for a manifest that counts on it: it turns the Certificates into Secrets,
// and fills in the CA where an annotation asks for that.
func IssueCertificates(m *install.Manifest) error {
	cas := map[string][]byte{} // by annotation and value
	for _, c := range m.Certificates {
		cert, err := servingcert.New(c.Spec.DNSNames...)
		if err != nil {
			return fmt.Errorf("issuing the Certificate %s: %w", c.Name, err)
		}
		secret, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Spec.SecretName},
			Type: corev1.SecretTypeTLS, Data: map[string][]byte{
				"ca.crt": cert.CA, corev1.TLSCertKey: cert.Cert, corev1.TLSPrivateKeyKey: cert.Key,
				"ca": cert.CA, "cert": cert.Cert, "key": cert.Key, // as installers' Jobs name them
			},
		})
		if err != nil {
			return err
		}
		issued := &unstructured.Unstructured{Object: secret}
		m.Settings = append(slices.DeleteFunc(m.Settings, func(o *unstructured.Unstructured) bool { return install.ID(o) == install.ID(issued) }), issued)
		cas[install.CAFromCertificate+path.Join(c.Namespace, c.Name)], cas[install.CAFromSecret+path.Join(c.Namespace, c.Spec.SecretName)] = cert.CA, cert.CA
	}
	m.Certificates = nil
	caOf := func(o metav1.Object) []byte {
		return slices.Concat(cas[install.CAFromCertificate+o.GetAnnotations()[install.CAFromCertificate]], cas[install.CAFromSecret+o.GetAnnotations()[install.CAFromSecret]])
	}
	for _, o := range m.Webhooks {
		hooks, _ := o.Object["webhooks"].([]any)
		for _, hook := range hooks {
			if ca := caOf(o); ca != nil { // Choose has checked the shape
				_ = unstructured.SetNestedField(hook.(map[string]any), base64.StdEncoding.EncodeToString(ca), "clientConfig", "caBundle")
			}
		}
	}
	for _, crd := range m.CRDs {
		// The apiserver serves no CRD with a placeholder for its CA.
		if config := install.Conversion(crd); config != nil && (caOf(crd) != nil || !x509.NewCertPool().AppendCertsFromPEM(config.CABundle)) {
			config.CABundle = caOf(crd)
		}
	}
	return nil
}

// CRDs returns those of a subject file and of its manifest.
func CRDs(f *subjectfile.File) []*apiextensionsv1.CustomResourceDefinition {
	if f.Manifest == nil {
		return f.CRDs
	}
	return slices.Concat(f.Manifest.CRDs, f.CRDs)
}

// Furnish creates a manifest's lasting objects on a new plane, and returns once its permissions are in force.
func Furnish(ctx context.Context, p *plane.Plane, m *install.Manifest) (err error) {
	create := func(o *unstructured.Unstructured) {
		if err == nil {
			err = client.IgnoreAlreadyExists(p.Client.Create(ctx, o.DeepCopy()))
			if err != nil {
				err = fmt.Errorf("the %s %s: %w", o.GetKind(), o.GetName(), err)
			}
		}
	}
	used := map[string]bool{}
	for _, o := range slices.Concat(m.Lasting, m.Settings, m.Custom) {
		if o.GetKind() == "Namespace" && o.GetAPIVersion() == "v1" { // first, so that it has its labels
			create(o)
		}
		used[o.GetNamespace()] = true
	}
	for _, c := range m.Containers {
		used[c.Pod.Namespace] = true
	}
	for name := range used {
		err = errors.Join(err, p.EnsureNamespace(ctx, name))
	}
	for _, o := range m.Lasting {
		if o.GetKind() != "Namespace" {
			create(o)
		}
	}
	for _, c := range m.Containers { // a chart may leave its account to others
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: c.Pod.Namespace, Name: c.Pod.Spec.ServiceAccountName}}
		err = errors.Join(err, client.IgnoreAlreadyExists(p.Client.Create(ctx, account)))
		createOwnPod(ctx, p, c)
	}
	if err == nil {
		err = p.AwaitRoles(ctx)
	}
	if err != nil {
		return fmt.Errorf("installing the manifest: %w", err)
	}
	return nil
}

// createOwnPod creates the Deployment and the Pod of a container, which some operators look up, for example as owners. Nothing acts
// on either. Few operators need them, so an error is ignored here and left for such an operator to report.
func createOwnPod(ctx context.Context, p *plane.Plane, c install.Container) {
	pod := c.Pod.DeepCopy()
	pod.Spec.PriorityClassName, pod.Spec.RuntimeClassName = "", nil
	_ = p.Client.Create(ctx, &corev1.Pod{ObjectMeta: *pod.ObjectMeta.DeepCopy(), Spec: *pod.Spec.DeepCopy()})
	pod.Name, pod.Namespace = "", ""
	_ = p.Client.Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Pod.Namespace, Name: c.Deployment, Labels: c.Labels},
		Spec:       appsv1.DeploymentSpec{Paused: true, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: *pod},
	})
}
