// Package servingcert makes certificates for our own servers. client-go's helper makes two RSA keys, which takes longer
// than most requirements do.
package servingcert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// Certificate is a leaf with its key, and the CA that has signed it and nothing else, in PEM. Strict clients refuse a
// certificate that is its own CA.
type Certificate struct {
	CA, Cert, Key []byte

	pair tls.Certificate
}

// New returns a certificate for 127.0.0.1, localhost and the given names. It is valid as a client certificate too.
func New(names ...string) (*Certificate, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, err); err != nil {
		return nil, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	ca := &x509.Certificate{
		Subject: pkix.Name{CommonName: "telltale"}, NotBefore: from, NotAfter: until, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign, SubjectKeyId: []byte(rand.Text()[:20]),
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: append([]string{"localhost"}, names...), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: from, NotAfter: until, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	caDER, caErr := x509.CreateCertificate(rand.Reader, ca, ca, caKey.Public(), caKey)
	der, err := x509.CreateCertificate(rand.Reader, leaf, ca, key.Public(), caKey)
	if err := errors.Join(caErr, err); err != nil {
		return nil, err
	}
	c := &Certificate{CA: encode(caDER), Cert: encode(der), pair: tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}}
	c.Key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return c, err
}

func encode(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// Server returns the configuration of a server that shows the certificate.
func (c *Certificate) Server() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{c.pair}}
}

// APIServerNames are the names by which a pod finds the apiserver.
func APIServerNames() []string {
	return []string{"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}
}

// Listen returns a plain listener on a free loopback port, and a certificate for it that also has the given names.
func Listen(names ...string) (net.Listener, *Certificate, error) {
	cert, err := New(names...)
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	return listener, cert, err
}
