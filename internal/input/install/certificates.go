package install

import (
	"path"
	"slices"
	"strings"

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
		SecretName  string   `json:"secretName"`
		CommonName  string   `json:"commonName"`
		DNSNames    []string `json:"dnsNames"`
		IPAddresses []string `json:"ipAddresses"`
		Subject     struct {
			Organizations []string `json:"organizations"`
		} `json:"subject"`
		Usages     []string   `json:"usages"`
		IsCA       bool       `json:"isCA"`
		PrivateKey PrivateKey `json:"privateKey"`
		IssuerRef  struct {
			Name string `json:"name"`
			Kind string `json:"kind"`
		} `json:"issuerRef"`
	} `json:"spec"`
}

// PrivateKey says what key a Certificate is to have. The zero value means RSA with 2048 bits, in PKCS #1.
type PrivateKey struct {
	Algorithm string `json:"algorithm"`
	Size      int    `json:"size"`
	Encoding  string `json:"encoding"`
}

// Issuer is an Issuer of cert-manager, or with no namespace a ClusterIssuer. One that asks a server outside has neither field of Spec.
type Issuer struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		SelfSigned *struct{} `json:"selfSigned"`
		CA         *struct {
			SecretName string `json:"secretName"`
		} `json:"ca"`
	} `json:"spec"`
}

// IssuerOf returns the issuer that a Certificate names. If the manifest does not have it, only its name and namespace are set.
func (m *Manifest) IssuerOf(c Certificate) Issuer {
	named := Issuer{ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, Name: c.Spec.IssuerRef.Name}}
	if strings.HasSuffix(c.Spec.IssuerRef.Kind, "ClusterIssuer") {
		named.Namespace = ""
	}
	for _, issuer := range m.Issuers {
		if issuer.Namespace == named.Namespace && issuer.Name == named.Name {
			return issuer
		}
	}
	return named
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
	spec.PrivateKey.Algorithm = "ECDSA" // as kube-webhook-certgen has it
	spec.SecretName, spec.DNSNames = missing[0].Secret.SecretName, append(spec.DNSNames, host)
	holder.SetAnnotations(labels.Merge(holder.GetAnnotations(), labels.Set{CAFromSecret: path.Join(c.Pod.Namespace, spec.SecretName)}))
}
