package service

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/secret"
)

const (
	maxCalls = 100_000
	// maxBody is how much of a body is looked at, for credentials and ids.
	maxBody = 1 << 20
)

// Call is the record of one request.
type Call struct {
	Time time.Time
	record.Request
	// Made is the id of what it has made, if the reply has one.
	Made string
	// Body is that of an injected refusal.
	Body string
}

// Fault says which calls go wrong. They are refused with the Status or, with none, carried out and left without a reply.
type Fault struct {
	Only   func(record.Request) bool
	Status int
	// Body, if set, goes with the Status in place of the usual one.
	Body string
	// Meanwhile is called, if there is no Status, before the connection is broken.
	Meanwhile func()
}

// ContentType is that of the refusal.
func (f Fault) ContentType() string {
	if f.Body == "" || json.Valid([]byte(f.Body)) {
		return "application/json"
	}
	return http.DetectContentType([]byte(f.Body))
}

// Proxy stands before a service, on a loopback port.
type Proxy struct {
	// URL is the service's own, with the proxy's address.
	URL    string
	Faults fault.Ledger[Fault]

	name      string
	names     []string
	secrets   *secret.Redactor
	target    *url.URL
	server    *http.Server
	transport *http.Transport
	busy      sync.WaitGroup

	mu    sync.Mutex
	calls []Call
}

// StartProxy starts one for the service at a URL. names count as ids in a path. secrets learns the credentials that pass through.
func StartProxy(name, target string, names []string, secrets *secret.Redactor) (*Proxy, error) {
	address, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", ports.Address(0))
	if err != nil {
		return nil, err
	}
	p := &Proxy{name: name, names: names, secrets: secrets, target: &url.URL{Scheme: address.Scheme, Host: address.Host}, transport: &http.Transport{}}
	address.Host = listener.Addr().String()
	p.URL, p.server = address.String(), &http.Server{Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	p.busy.Go(func() { _ = p.server.Serve(listener) })
	return p, nil
}

// Close stops the proxy and ends its connections.
func (p *Proxy) Close() {
	_ = p.server.Close()
	p.busy.Wait()
	p.transport.CloseIdleConnections()
}

// Calls returns the calls so far, oldest first.
func (p *Proxy) Calls() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.secrets.Overhear(p.name, r.Header, r.URL.Query(), peek(&r.Body, r.Header))
	request := record.Request{Call: record.Call{Service: p.name, Verb: r.Method, Resource: record.FoldIDs(p.secrets.String(r.URL.Path), p.names...)}, Target: r.URL.RequestURI()}
	request.Anonymous = request.Creates() && !strings.HasSuffix(request.Resource, "{id}")
	hit, finish := p.begin(request)
	if hit.Status != 0 {
		refuse(w, hit)
		return
	}
	(&httputil.ReverseProxy{
		Transport: p.transport, ErrorLog: p.server.ErrorLog,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.target)
			r.Out.Host = r.In.Host              // so that the links in a reply lead through the proxy
			r.Out.Header.Del("Accept-Encoding") // the transport then unpacks what is packed
		},
		ModifyResponse: func(response *http.Response) error {
			var body []byte
			if request.Writes() || response.ContentLength >= 0 || response.StatusCode == http.StatusSwitchingProtocols { // a read of unknown length may be a stream
				body = peek(&response.Body, response.Header)
			} else {
				response.Body = &overheard{ReadCloser: response.Body, hear: func(body []byte) { p.secrets.Overhear(p.name, nil, nil, body) }}
			}
			// A reply that hands out a token is to a login.
			login := p.secrets.Overhear(p.name, response.Header, nil, body) && bytes.Contains(bytes.ToLower(body), []byte("token"))
			finish(func(c *Call) {
				c.Status = response.StatusCode
				c.Effect = c.Writes() && !login && (c.Succeeded() || c.Removes() && c.Status == http.StatusNotFound)
				if c.Effect && c.Creates() {
					c.Made = idIn(response.Header, body)
				}
			})
			if hit.Meanwhile != nil {
				hit.Meanwhile()
				return errors.New("the reply is dropped")
			}
			return nil
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}).ServeHTTP(w, r)
}

// begin records a call, and returns the fault that hits it, if one does, and a function that amends the record.
func (p *Proxy) begin(request record.Request) (hit Fault, finish func(func(*Call))) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if entry := p.Faults.Hit(func(f Fault) bool { return f.Only(request) }); entry != nil {
		hit, request.Injected, request.Status = entry.Fault, true, entry.Fault.Status
	}
	call := Call{Time: time.Now(), Request: request}
	if hit.Status != 0 {
		call.Reply, call.Body = cmp.Or(hit.Body, refusal(hit.Status)), hit.body()
	}
	index := len(p.calls)
	if index == maxCalls {
		return hit, func(func(*Call)) {}
	}
	p.calls = append(p.calls, call)
	return hit, func(amend func(*Call)) {
		p.mu.Lock()
		defer p.mu.Unlock()
		amend(&p.calls[index])
	}
}

func refusal(status int) string {
	return fmt.Sprintf("%s: the service has turned this request down", http.StatusText(status))
}

// body has the message under each key in which clients commonly look for it.
func (f Fault) body() string {
	text := refusal(f.Status)
	return cmp.Or(f.Body, string(printable.JSON(struct {
		Error   string   `json:"error"`
		Errors  []string `json:"errors"`
		Message string   `json:"message"`
	}{text, []string{text}, text})))
}

func refuse(w http.ResponseWriter, f Fault) {
	w.Header().Set("Content-Type", f.ContentType())
	if f.Status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(f.Status)
	_, _ = io.WriteString(w, f.body()) // a client that has gone needs no answer
}
