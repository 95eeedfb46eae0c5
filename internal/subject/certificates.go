package subject

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/manifest"
)

// issuedCertificate is what cert-manager puts into a Secret, in PEM. The chain has the certificate and any intermediates, but not the root.
type issuedCertificate struct{ chain, key, root []byte }

// certificateIssuer issues a manifest's Certificates as their Issuers would.
type certificateIssuer struct {
	manifest *install.Manifest
	// issued has the Certificates by namespace and name. An entry is nil while that Certificate waits for its CA.
	issued map[string]*issuedCertificate
	// standIns has a CA for each issuer whose own key is not in the manifest.
	standIns map[string]*issuedCertificate
}

func newCertificateIssuer(m *install.Manifest) *certificateIssuer {
	return &certificateIssuer{manifest: m, issued: map[string]*issuedCertificate{}, standIns: map[string]*issuedCertificate{}}
}

// issue returns the same result each time for one Certificate. It first issues those that are above it in the chain.
func (i *certificateIssuer) issue(c install.Certificate) (*issuedCertificate, error) {
	id := path.Join(c.Namespace, c.Name)
	if cert, begun := i.issued[id]; cert != nil {
		return cert, nil
	} else if begun {
		return nil, fmt.Errorf("the chain of issuers leads back to the Certificate %s", c.Name)
	}
	i.issued[id] = nil
	ca, err := i.caOf(i.manifest.IssuerOf(c))
	if err != nil {
		return nil, err
	}
	i.issued[id], err = sign(c, ca)
	return i.issued[id], err
}

// caOf returns the CA with which an issuer signs, or nil if it has each certificate sign itself.
func (i *certificateIssuer) caOf(issuer install.Issuer) (ca *issuedCertificate, err error) {
	if issuer.Spec.SelfSigned != nil {
		return nil, nil
	}
	if issuer.Spec.CA != nil {
		// A ClusterIssuer's Secret is in the namespace of cert-manager, which may be any.
		isItsSecret := func(namespace, name string) bool {
			return name == issuer.Spec.CA.SecretName && (issuer.Namespace == "" || namespace == issuer.Namespace)
		}
		for _, c := range i.manifest.Certificates {
			if isItsSecret(c.Namespace, c.Spec.SecretName) {
				return i.issue(c)
			}
		}
		secrets, err := manifest.OfKind[corev1.Secret](i.manifest.Settings, "Secret")
		if err != nil {
			return nil, err
		}
		for _, s := range secrets {
			value := func(key string) []byte { return []byte(cmp.Or(s.StringData[key], string(s.Data[key]))) }
			if isItsSecret(s.Namespace, s.Name) && len(value(corev1.TLSCertKey)) > 0 {
				return shippedCA(value(corev1.TLSCertKey), value(corev1.TLSPrivateKeyKey), value("ca.crt")), nil
			}
		}
	}
	id := path.Join(issuer.Namespace, issuer.Name)
	if i.standIns[id] == nil {
		var root install.Certificate
		root.Spec.CommonName, root.Spec.IsCA, root.Spec.PrivateKey.Algorithm = "telltale", true, "ECDSA"
		i.standIns[id], err = sign(root, nil)
	}
	return i.standIns[id], err
}

// shippedCA is a CA in one of the manifest's Secrets. With no ca.crt, its own certificate is the root.
func shippedCA(chain, key, root []byte) *issuedCertificate {
	if len(root) == 0 {
		root = chain
	}
	return &issuedCertificate{chain: chain, key: key, root: root}
}

// sign makes a key and a certificate for it. With a nil ca, the certificate signs itself. It lasts a year whatever duration it asks
// for, because nothing would renew it.
func sign(c install.Certificate, ca *issuedCertificate) (*issuedCertificate, error) {
	key, keyPEM, err := newKey(c.Spec.PrivateKey)
	if err != nil {
		return nil, err
	}
	template, err := templateOf(c)
	if err != nil {
		return nil, err
	}
	parent, parentKey := template, any(key)
	if ca != nil {
		pair, err := tls.X509KeyPair(ca.chain, ca.key)
		if err != nil {
			return nil, fmt.Errorf("the Secret of its issuer %s: %w", c.Spec.IssuerRef.Name, err)
		} else if !pair.Leaf.IsCA {
			return nil, fmt.Errorf("the Secret of its issuer %s holds no CA: a Certificate that fills it needs isCA", c.Spec.IssuerRef.Name)
		}
		parent, parentKey = pair.Leaf, pair.PrivateKey
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, err
	}
	own := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	switch {
	case ca == nil:
		return &issuedCertificate{chain: own, key: keyPEM, root: own}, nil
	case slices.Equal(ca.chain, ca.root):
		return &issuedCertificate{chain: own, key: keyPEM, root: ca.root}, nil
	}
	return &issuedCertificate{chain: slices.Concat(own, ca.chain), key: keyPEM, root: ca.root}, nil
}

func templateOf(c install.Certificate) (*x509.Certificate, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: c.Spec.CommonName, Organization: c.Spec.Subject.Organizations}, DNSNames: c.Spec.DNSNames,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0), IsCA: c.Spec.IsCA, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
	}
	if c.Spec.IsCA {
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, usage := range c.Spec.Usages {
		switch usage {
		case "server auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		case "client auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
		}
	}
	for _, text := range c.Spec.IPAddresses {
		ip := net.ParseIP(text)
		if ip == nil {
			return nil, fmt.Errorf("ipAddresses: %q is no IP address", text)
		}
		template.IPAddresses = append(template.IPAddresses, ip)
	}
	return template, nil
}

// newKey has the defaults and the limits of cert-manager.
func newKey(wanted install.PrivateKey) (key crypto.Signer, encoded []byte, err error) {
	algorithm, bits := strings.ToUpper(cmp.Or(wanted.Algorithm, "RSA")), cmp.Or(wanted.Size, 2048)
	curve := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[wanted.Size]
	switch {
	case algorithm == "RSA" && bits >= 2048 && bits <= 8192:
		key, err = rsa.GenerateKey(rand.Reader, bits)
	case algorithm == "ECDSA" && curve != nil:
		key, err = ecdsa.GenerateKey(curve, rand.Reader)
	case algorithm == "ED25519":
		_, key, err = ed25519.GenerateKey(rand.Reader)
	default:
		err = errors.New("its privateKey must be RSA of size 2048 to 8192, ECDSA of size 256, 384 or 521, or Ed25519")
	}
	if err != nil {
		return nil, nil, err
	}
	if wanted.Encoding != "PKCS8" && algorithm != "ED25519" {
		encoded, err = keyutil.MarshalPrivateKeyToPEM(key)
		return key, encoded, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return key, pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: der}), err
}
