// Package network stands in for the network between an apiserver and its cluster. The apiserver is told to reach Services and
// kubelets through a proxy, as on clusters whose control plane is elsewhere. So webhook configurations, Services and
// certificates work as they are shipped, and an address that nobody here stands in for is never dialled.
package network

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"

	"github.com/telltale/telltale/internal/plane/servingcert"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/process/relay"
)

// Route connects to an address of the cluster, or returns ErrNoRoute if it is not its own.
type Route func(ctx context.Context, host string, port int) (net.Conn, error)

// ErrNoRoute says that nothing stands in for an address.
var ErrNoRoute = errors.New("no route to it")

// Network is the proxy.
type Network struct {
	// Config is the value of the apiserver's --egress-selector-config-file.
	Config string

	server *http.Server
	busy   sync.WaitGroup
	mu     sync.Mutex
	routes []*Route
}

// Start starts a proxy on loopback that accepts only the client certificate that it writes into dir. It must be closed.
func Start(dir string) (*Network, error) {
	listener, cert, err := servingcert.Listen()
	if err != nil {
		return nil, err
	}
	files := &apiserverv1.TLSConfig{
		CABundle: filepath.Join(dir, "network-ca.crt"), ClientCert: filepath.Join(dir, "network.crt"), ClientKey: filepath.Join(dir, "network.key"),
	}
	config := apiserverv1.EgressSelectorConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiserver.k8s.io/v1beta1", Kind: "EgressSelectorConfiguration"},
		EgressSelections: []apiserverv1.EgressSelection{{Name: "cluster", Connection: apiserverv1.Connection{
			ProxyProtocol: apiserverv1.ProtocolHTTPConnect,
			Transport:     &apiserverv1.Transport{TCP: &apiserverv1.TCPTransport{URL: "https://" + listener.Addr().String(), TLSConfig: files}},
		}}},
	}
	n := &Network{Config: filepath.Join(dir, "network.json")}
	for path, data := range map[string][]byte{n.Config: printable.JSON(config), files.CABundle: cert.CA, files.ClientCert: cert.Cert, files.ClientKey: cert.Key} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
	}
	security := cert.Server()
	security.ClientAuth, security.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
	security.ClientCAs.AppendCertsFromPEM(cert.CA)
	n.server = &http.Server{Handler: http.HandlerFunc(n.connect), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	n.busy.Go(func() { _ = n.server.Serve(tls.NewListener(listener, security)) })
	return n, nil
}

// Add puts a route in place until remove is called.
func (n *Network) Add(route Route) (remove func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.routes = append(n.routes, &route)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.routes = slices.DeleteFunc(n.routes, func(other *Route) bool { return other == &route })
	}
}

// Dial connects as the apiserver would.
func (n *Network) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, text, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(text)
	n.mu.Lock()
	routes := slices.Clone(n.routes)
	n.mu.Unlock()
	for _, route := range routes {
		if conn, err := (*route)(ctx, host, port); !errors.Is(err, ErrNoRoute) {
			return conn, err
		}
	}
	return nil, fmt.Errorf("%s: %w", address, ErrNoRoute)
}

func (n *Network) connect(w http.ResponseWriter, r *http.Request) {
	far, err := n.Dial(r.Context(), r.URL.Host)
	if err != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	n.busy.Add(1)
	defer n.busy.Done()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = far.Close()
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n") // Join notices if it has gone
	relay.Join(near, far)
}

// Close stops the proxy. Stop the apiserver first, because Close waits for its connections to end.
func (n *Network) Close() {
	_ = n.server.Close()
	n.busy.Wait()
}
