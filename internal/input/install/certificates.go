package install

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// The annotations with which a manifest asks for the CA of a Certificate, or of a Secret, to be filled in.
const (
	CAFromCertificate = "cert-manager.io/inject-ca-from"
	CAFromSecret      = "cert-manager.io/inject-ca-from-secret"
)

// Certificate is a request to cert-manager, or to whatever takes its place.
type Certificate struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		SecretName string   `json:"secretName"`
		DNSNames   []string `json:"dnsNames"`
	} `json:"spec"`
}

// requestCertificate asks for a webhook's certificate if the only container mounts exactly one Secret that the manifest does not
// create. On a cluster, an installer's Job or the platform would create it. holder is the webhook's configuration, or its CRD.
func (m *Manifest) requestCertificate(c Container, host string, holder metav1.Object) {
	missing := slices.DeleteFunc(slices.Clone(c.Pod.Spec.Volumes), func(v corev1.Volume) bool {
		return v.Secret == nil || ptr.Deref(v.Secret.Optional, false) ||
			slices.ContainsFunc(m.Settings, func(o *unstructured.Unstructured) bool {
				return ID(o) == path.Join("Secret", c.Pod.Namespace, v.Secret.SecretName)
			}) ||
			slices.ContainsFunc(m.Certificates, func(asked Certificate) bool { return asked.Name != "" && asked.Spec.SecretName == v.Secret.SecretName })
	})
	if len(missing) != 1 || len(m.Containers) > 1 {
		return
	}
	i := slices.IndexFunc(m.Certificates, func(asked Certificate) bool { return asked.Name == "" })
	if i < 0 {
		i, m.Certificates = len(m.Certificates), append(m.Certificates, Certificate{ObjectMeta: metav1.ObjectMeta{Namespace: c.Pod.Namespace}})
	}
	spec := &m.Certificates[i].Spec
	spec.SecretName, spec.DNSNames = missing[0].Secret.SecretName, append(spec.DNSNames, host)
	holder.SetAnnotations(labels.Merge(holder.GetAnnotations(), labels.Set{CAFromSecret: path.Join(c.Pod.Namespace, spec.SecretName)}))
}
