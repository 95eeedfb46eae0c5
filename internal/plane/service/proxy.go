package service

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/proxy"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/secret"
)

// maxBody is how much of a body is searched for credentials and ids.
const maxBody = 1 << 20

// Call is the record of one request.
type Call struct {
	Time time.Time
	record.Request
	// Made is the id of the resource that the call created, if the reply has one.
	Made string
	// Body is the body of an injected refusal.
	Body string
}

// Fault says which calls go wrong. They are refused with Status. If that is zero, they are carried out and get no reply.
type Fault struct {
	Only   func(record.Request) bool
	Status int
	// Body, if set, goes with the Status in place of the usual one.
	Body string
	// Meanwhile is called, if there is no Status, before the connection is broken.
	Meanwhile func()
}

// ContentType is the content type of the refusal.
func (f Fault) ContentType() string {
	if f.Body == "" || json.Valid([]byte(f.Body)) {
		return "application/json"
	}
	return http.DetectContentType([]byte(f.Body))
}

// Proxy listens on a loopback port, and records the calls that it forwards to a service.
type Proxy struct {
	// URL is the service's own, with the proxy's address.
	URL string
	// Address is where it listens.
	Address string
	proxy.Recorder[Call, Fault]

	name      string
	names     []string
	secrets   *secret.Redactor
	target    *url.URL
	server    *http.Server
	transport *http.Transport
	busy      sync.WaitGroup
}

// StartProxy starts a proxy for the service at the URL target. A path segment that is one of names counts as an id.
// Credentials that pass through are added to secrets.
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
	p.Address = listener.Addr().String()
	address.Host = p.Address
	p.URL, p.server = address.String(), &http.Server{Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: time.Minute, ErrorLog: proxy.DiscardLog}
	p.busy.Go(func() { _ = p.server.Serve(listener) })
	return p, nil
}

// Close stops the proxy and ends its connections.
func (p *Proxy) Close() {
	_ = p.server.Close()
	p.busy.Wait()
	p.transport.CloseIdleConnections()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.secrets.LearnFromHTTP(p.name, r.Header, r.URL.Query(), peek(&r.Body, r.Header))
	request := record.Request{Call: record.Call{Service: p.name, Verb: r.Method, Resource: record.FoldIDs(p.secrets.String(r.URL.Path), p.names...)}, Target: r.URL.RequestURI()}
	request.Anonymous = request.Creates() && !strings.HasSuffix(request.Resource, "{id}")
	action, amend := p.Begin(func(f Fault) bool { return f.Only(request) }, func(f Fault, hit bool) (Call, proxy.Action) {
		call := Call{Time: time.Now(), Request: request}
		call.Injected, call.Status = hit, f.Status
		if f.Status == 0 {
			return call, proxy.Action{Interrupt: f.Meanwhile}
		}
		call.Reply, call.Body = cmp.Or(f.Body, refusal(f.Status)), f.body()
		return call, proxy.Reply(f.Status, f.ContentType(), []byte(call.Body))
	})
	action.Serve(w, r, proxy.Upstream{
		Transport: p.transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.target)
			r.Out.Host = r.In.Host              // so that the links in a reply lead through the proxy
			r.Out.Header.Del("Accept-Encoding") // the transport then decompresses the reply
		},
		Inspect: func(response *http.Response) {
			var body []byte
			if request.Writes() || response.ContentLength >= 0 || response.StatusCode == http.StatusSwitchingProtocols { // a read of unknown length may be a stream
				body = peek(&response.Body, response.Header)
			} else {
				response.Body = &capturedBody{ReadCloser: response.Body, onEnd: func(body []byte) { p.secrets.LearnFromHTTP(p.name, nil, nil, body) }}
			}
			// A call whose reply hands out a token is a login.
			login := p.secrets.LearnFromHTTP(p.name, response.Header, nil, body) && bytes.Contains(bytes.ToLower(body), []byte("token"))
			amend(func(c *Call) {
				c.Status = response.StatusCode
				c.Effect = c.Writes() && !login && (c.Succeeded() || c.Removes() && c.Status == http.StatusNotFound)
				if c.Effect && c.Creates() {
					c.Made = idIn(response.Header, body)
				}
			})
		},
	})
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
