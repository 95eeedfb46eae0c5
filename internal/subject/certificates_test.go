package subject

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/manifest"
)

func certManagerObject(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: cert-manager.io/v1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
}

// certificate has a Secret and a DNS name that are called like itself.
func certificate(name, issuerRef, more string) string {
	return certManagerObject("Certificate", name, fmt.Sprintf("secretName: %s, commonName: %[1]s, dnsNames: [%[1]s], issuerRef: {%s}, %s", name, issuerRef, more))
}

const quickKey = "privateKey: {algorithm: ECDSA}"

// issueAll returns the data of a manifest's Secrets by name, after its Certificates have been issued.
func issueAll(t *testing.T, objects string) (map[string]map[string][]byte, error) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "rendered.yaml")
	const operator = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {template: {spec: {containers: [{name: op}]}}}}\n"
	g.Expect(os.WriteFile(path, []byte("---\n"+operator+objects), 0o600)).To(Succeed())
	m, err := install.Source{Paths: []string{path}}.Read()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(m.LeftOut).To(BeEmpty())
	if err := IssueCertificates(m); err != nil {
		return nil, err
	}
	secrets, err := manifest.OfKind[corev1.Secret](m.Settings, "Secret")
	data := map[string]map[string][]byte{}
	for _, s := range secrets {
		data[s.Name] = s.Data
	}
	return data, err
}

// verify checks a Secret's certificate as a client would that trusts only root.
func verify(secret map[string][]byte, name string, root []byte, usage x509.ExtKeyUsage) error {
	pair, err := tls.X509KeyPair(secret["tls.crt"], secret["tls.key"])
	if err != nil {
		return err
	}
	options := x509.VerifyOptions{DNSName: name, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{usage}}
	options.Roots.AppendCertsFromPEM(root)
	options.Intermediates.AppendCertsFromPEM(secret["tls.crt"])
	_, err = pair.Leaf.Verify(options)
	return err
}

func TestCertificatesFormTheChainThatTheirIssuersDescribe(t *testing.T) {
	g := NewWithT(t)
	secrets, err := issueAll(t, certificate("server", "name: by-middle", "usages: [server auth], ipAddresses: [127.0.0.9]")+
		certificate("client", "name: by-root, kind: ClusterIssuer", "usages: [client auth], privateKey: {algorithm: Ed25519}")+
		certificate("middle", "name: by-root, kind: ClusterIssuer", "isCA: true, privateKey: {algorithm: ECDSA, size: 384, encoding: PKCS8}")+
		certificate("root", "name: self", "isCA: true, "+quickKey)+certificate("alone", "name: self", quickKey)+
		certificate("a", "name: acme", quickKey)+certificate("b", "name: acme", quickKey)+
		certManagerObject("Issuer", "self", "selfSigned: {}")+certManagerObject("Issuer", "acme", "acme: {}")+
		certManagerObject("Issuer", "by-middle", "ca: {secretName: middle}")+certManagerObject("ClusterIssuer", "by-root", "ca: {secretName: root}"))
	g.Expect(err).NotTo(HaveOccurred())
	root := secrets["root"]["tls.crt"]
	for name, keyType := range map[string]string{"server": "RSA ", "client": "", "middle": "", "root": "EC "} {
		g.Expect(secrets[name]["ca.crt"]).To(Equal(root), name)
		g.Expect(string(secrets[name]["tls.key"])).To(HavePrefix("-----BEGIN "+keyType+"PRIVATE"), name)
	}
	g.Expect(verify(secrets["server"], "server", root, x509.ExtKeyUsageServerAuth)).To(Succeed())
	g.Expect(verify(secrets["server"], "127.0.0.9", root, x509.ExtKeyUsageServerAuth)).To(Succeed())
	g.Expect(verify(secrets["client"], "client", root, x509.ExtKeyUsageClientAuth)).To(Succeed())
	g.Expect(verify(secrets["client"], "client", root, x509.ExtKeyUsageServerAuth)).NotTo(Succeed())
	g.Expect(verify(secrets["alone"], "alone", secrets["alone"]["ca.crt"], x509.ExtKeyUsageServerAuth)).To(Succeed())
	g.Expect(verify(secrets["alone"], "alone", root, x509.ExtKeyUsageServerAuth)).NotTo(Succeed())
	g.Expect(verify(secrets["a"], "a", secrets["b"]["ca.crt"], x509.ExtKeyUsageServerAuth)).To(Succeed(), "one issuer has one CA")

	shipped, err := issueAll(t, certificate("server", "name: own", quickKey)+certManagerObject("Issuer", "own", "ca: {secretName: ca}")+
		fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: ca}, data: {tls.crt: %s}, stringData: {tls.key: %q}}",
			base64.StdEncoding.EncodeToString(root), secrets["root"]["tls.key"]))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(shipped["server"]["ca.crt"]).To(Equal(root))
	g.Expect(verify(shipped["server"], "server", root, x509.ExtKeyUsageServerAuth)).To(Succeed())
}

func TestACertificateThatCannotBeIssuedGetsItsCause(t *testing.T) {
	byB := certManagerObject("Issuer", "by-b", "ca: {secretName: b}")
	for cause, objects := range map[string]string{
		"leads back to the Certificate b": byB + certificate("b", "name: by-b", "isCA: true"),
		"needs isCA":                      byB + certificate("a", "name: by-b", quickKey) + certificate("b", "name: any", quickKey),
		"RSA of size 2048 to 8192":        certificate("a", "name: any", "privateKey: {size: 1000000}"),
		`"here" is no IP address`:         certificate("a", "name: any", "ipAddresses: [here], "+quickKey),
	} {
		NewWithT(t).Expect(issueAll(t, objects)).Error().To(MatchError(ContainSubstring(cause)))
	}
}
