package subject

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane"
)

// IssueCertificates does what cert-manager would for a manifest that counts on it: it turns the Certificates into Secrets,
// and fills in the CA where an annotation asks for that.
func IssueCertificates(m *install.Manifest) error {
	cas := map[string][]byte{} // by annotation and value
	issuer := newCertificateIssuer(m)
	for _, c := range m.Certificates {
		cert, err := issuer.issue(c)
		if err != nil {
			return fmt.Errorf("issuing the Certificate %s: %w", c.Name, err)
		}
		data := map[string][]byte{"ca.crt": cert.root, corev1.TLSCertKey: cert.chain, corev1.TLSPrivateKeyKey: cert.key}
		if c.Name == "" { // it stands for an installer's Job, and those use these keys
			data["ca"], data["cert"], data["key"] = cert.root, cert.chain, cert.key
		}
		secret, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&corev1.Secret{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Spec.SecretName},
			Type: corev1.SecretTypeTLS, Data: data,
		})
		if err != nil {
			return err
		}
		issued := &unstructured.Unstructured{Object: secret}
		m.Settings = append(slices.DeleteFunc(m.Settings, func(o *unstructured.Unstructured) bool { return install.ID(o) == install.ID(issued) }), issued)
		cas[install.CAFromCertificate+path.Join(c.Namespace, c.Name)], cas[install.CAFromSecret+path.Join(c.Namespace, c.Spec.SecretName)] = cert.root, cert.root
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
