// Package apiproxy is a proxy in front of an apiserver, which records one client's calls and makes chosen ones go wrong.
//
// It passes all that the apiserver serves, WebSocket watches, exec, attach and port forwarding included.
//
// Start it with the client's own config, and give the client [Proxy.RESTConfig] in its place. The apiserver sees the same
// user as before. Everything in the package is safe for concurrent use.
package apiproxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/internal/plane/servingcert"
	"github.com/telltale/telltale/internal/proxy"
)

// Proxy is a running proxy on a loopback port.
type Proxy struct {
	server      *http.Server
	config      *rest.Config
	target      *url.URL
	transport   http.RoundTripper
	upgrades    http.RoundTripper // speaks HTTP/1.1, because HTTP/2 cannot upgrade a connection
	cancelCalls context.CancelFunc
	busy        sync.WaitGroup
	recorder    proxy.Recorder[Call, Fault]
	// owed counts the calls that have no answer yet, and the events of watches that a Delay holds.
	owed atomic.Int64

	mu     sync.Mutex
	closed bool
	user   string
	tokens []token
	open   map[*stream]bool
	// expired has the collections that a client must list again before it can resume a watch.
	expired  map[collection]bool
	listings map[collection]listing
}

// Start starts a proxy that calls the apiserver with config's credentials. The caller must Close it.
func Start(config *rest.Config) (*Proxy, error) {
	p, err := start(config)
	if err != nil {
		return nil, fmt.Errorf("starting the API proxy: %w", err)
	}
	return p, nil
}

func start(config *rest.Config) (p *Proxy, err error) {
	if config == nil || config.Host == "" {
		return nil, errors.New("the config names no apiserver")
	}
	p = &Proxy{open: map[*stream]bool{}, expired: map[collection]bool{}, listings: map[collection]listing{}}
	p.target, _, err = rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	if config.Dial == nil {
		config.Dial = (&net.Dialer{}).DialContext // so that client-go shares no connection that Close would end
	}
	p.transport, err = rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	p.upgrades, err = rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	listener, cert, err := servingcert.Listen(servingcert.APIServerNames()...)
	if err != nil {
		return nil, err
	}
	p.config = &rest.Config{Host: "https://" + listener.Addr().String(), TLSClientConfig: rest.TLSClientConfig{CAData: cert.CA}}
	p.RenewToken()
	calls, cancelCalls := context.WithCancel(context.Background()) // closing the server does not end upgraded connections
	p.cancelCalls = cancelCalls
	p.server = &http.Server{
		Handler: http.HandlerFunc(p.serve), TLSConfig: cert.Server(), BaseContext: func(net.Listener) context.Context { return calls },
		ReadHeaderTimeout: time.Minute, ErrorLog: proxy.DiscardLog,
	}
	p.busy.Go(func() { _ = p.server.ServeTLS(listener, "", "") })
	return p, nil
}

// RESTConfig reaches the apiserver through the proxy. Its token is the proxy's own, without which nothing is let through.
func (p *Proxy) RESTConfig() (config *rest.Config) {
	p.locked(func() { config = rest.CopyConfig(p.config) })
	return config
}

// Activity returns how many calls the client has made, and whether it is still owed an answer to one, or an event that is delayed.
func (p *Proxy) Activity() (calls int, busy bool) { return p.recorder.Begun(), p.owed.Load() > 0 }

func (p *Proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// Close stops the proxy and ends its connections. It is safe to call twice. The record stays readable.
func (p *Proxy) Close() {
	p.locked(func() { p.closed = true })
	_ = p.server.Close()
	p.cancelCalls()
	p.busy.Wait()
	utilnet.CloseIdleConnectionsFor(p.transport)
	utilnet.CloseIdleConnectionsFor(p.upgrades)
}
