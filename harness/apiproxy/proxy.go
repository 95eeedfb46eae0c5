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
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/plane/servingcert"
	"github.com/telltale/telltale/internal/printable"
)

// Proxy is a running proxy on a loopback port.
type Proxy struct {
	server    *http.Server
	config    *rest.Config
	target    *url.URL
	transport http.RoundTripper
	upgrades  http.RoundTripper // HTTP/2 has none
	cutOff    context.CancelFunc
	busy      sync.WaitGroup
	faults    fault.Ledger[Fault]

	mu     sync.Mutex
	closed bool
	calls  []Call
	tokens []token
	open   map[*stream]bool
	// expired has the collections whose watch cannot be resumed until they have been read anew.
	expired map[collection]bool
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
	p = &Proxy{open: map[*stream]bool{}, expired: map[collection]bool{}}
	if p.target, _, err = rest.DefaultServerUrlFor(config); err != nil {
		return nil, err
	}
	if config = rest.CopyConfig(config); config.Dial == nil {
		config.Dial = (&net.Dialer{}).DialContext // so that client-go shares no connection that Close would end
	}
	if p.transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	if p.upgrades, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	listener, cert, err := servingcert.Listen()
	if err != nil {
		return nil, err
	}
	p.config = &rest.Config{Host: "https://" + listener.Addr().String(), TLSClientConfig: rest.TLSClientConfig{CAData: cert.CA}}
	p.RenewToken()
	life, cutOff := context.WithCancel(context.Background()) // the server forgets a connection once it is upgraded
	p.cutOff = cutOff
	p.server = &http.Server{
		Handler: http.HandlerFunc(p.serve), TLSConfig: cert.Server(), BaseContext: func(net.Listener) context.Context { return life },
		ReadHeaderTimeout: time.Minute, ErrorLog: unheard(),
	}
	p.busy.Go(func() { _ = p.server.ServeTLS(listener, "", "") })
	return p, nil
}

// unheard is for net/http's complaints: a connection that breaks is a test case here, not news.
func unheard() *log.Logger { return log.New(io.Discard, "", 0) }

// RESTConfig reaches the apiserver through the proxy. Its token is the proxy's own, without which nothing is let through.
func (p *Proxy) RESTConfig() (config *rest.Config) {
	p.locked(func() { config = rest.CopyConfig(p.config) })
	return config
}

func (p *Proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

// Close stops the proxy and ends its connections. It is safe to call twice. The record stays readable.
func (p *Proxy) Close() {
	p.locked(func() { p.closed = true })
	_ = p.server.Close()
	p.cutOff()
	p.busy.Wait()
	utilnet.CloseIdleConnectionsFor(p.transport)
	utilnet.CloseIdleConnectionsFor(p.upgrades)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	borne, ours := p.authenticate(r)
	if !ours {
		writeStatus(w, apierrors.NewUnauthorized("the API proxy takes only the token of its RESTConfig"))
		return
	}
	call, info := callOf(r)
	call.Method, call.Path = r.Method, r.URL.Path
	resumed := call.Route.Verb == "watch" && resumes(r.URL.Query())
	effect, index := p.begin(call, info, borne, resumed)
	defer p.busy.Done()
	if effect.expires {
		turnAway(w, r)
		return
	} else if effect.status != 0 {
		writeStatus(w, refusal(effect.status, info))
		return
	}
	transport := p.transport
	if r.Header.Get("Upgrade") != "" {
		transport = p.upgrades
	}
	(&httputil.ReverseProxy{
		Transport: transport, ErrorLog: unheard(), BufferPool: smallBuffers{},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.target)
			if r.Out.Header.Del("Authorization"); effect.version != "" {
				backdate(r.Out.URL, effect.version)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			served := response.StatusCode <= http.StatusOK && effect.interrupt == nil
			if call.Route.Verb == "watch" && served {
				p.follow(r.Context(), &stream{call, index, make(chan *fault.Entry[Fault], 1)}, response)
			}
			forbidden := forbiddenWhy(response)
			p.locked(func() {
				if served && !resumed && (call.Route.Verb == "list" || call.Route.Verb == "watch") {
					delete(p.expired, call.collection())
				}
				p.amend(index, func(c *Call) { c.Status, c.Forbidden = response.StatusCode, forbidden })
			})
			if effect.interrupt != nil {
				effect.interrupt()
				return errors.New("the reply is dropped")
			}
			return nil
		},
		// To the client, an apiserver that gives no reply looks as it would without the proxy.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}).ServeHTTP(w, r)
}

// begin records a call, and returns what is to become of it and its index in the record.
func (p *Proxy) begin(call Call, info *request.RequestInfo, borne token, resumed bool) (effect Effect, index int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		panic(http.ErrAbortHandler)
	}
	p.busy.Add(1)
	if borne.expired {
		effect, call.Injected = Refuse(http.StatusUnauthorized), true
	} else if hit := p.faults.Hit(func(f Fault) bool { return f.Effect.meets(call) && f.covers(call) }); hit != nil {
		effect = hit.Fault.Effect
		call.Injected, call.Dropped = true, effect.interrupt != nil
	} else if resumed && p.expired[call.collection()] {
		effect, call.Injected, call.Status, call.Refusal = Expire(), true, http.StatusGone, expiredWhy
	}
	if effect.status != 0 {
		refused := refusal(effect.status, info)
		call.Status, call.Refusal, call.Reply = effect.status, refused.Error(), string(printable.JSON(statusOf(refused)))
	}
	if index, call.Time = len(p.calls), time.Now(); index < maxCalls {
		p.calls = append(p.calls, call)
	}
	return effect, index
}

// amend changes a call in the record, unless that was full. p.mu is held.
func (p *Proxy) amend(index int, change func(*Call)) {
	if index < len(p.calls) {
		change(&p.calls[index])
	}
}

// smallBuffers takes the place of the usual 32 KiB, which each call would allocate and each open watch hold.
type smallBuffers struct{}

func (smallBuffers) Get() []byte { return make([]byte, 8<<10) }
func (smallBuffers) Put([]byte)  {}
