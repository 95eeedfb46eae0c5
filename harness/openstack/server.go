// Package openstack is a stateful fake OpenStack for tests, in the manner of net/http/httptest.
//
// It serves Keystone v3 and the parts of Neutron, Nova, Octavia and Manila that a cluster's network set-up needs. It
// checks credentials and tokens, answers with the real services' bodies, fails calls as scripted with [Server.Inject],
// and records every call. Everything in it is safe for concurrent use.
package openstack

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/telltale/telltale/internal/proxy"
)

// The one domain and the one region of every Server.
const (
	Domain = "Default"
	Region = "RegionOne"
)

const (
	maxBody     = 112 << 10 // the default of OpenStack's own size limit
	readTimeout = time.Minute
)

// Options configures a Server. The zero value serves plain HTTP and locks nobody out.
type Options struct {
	// TLS serves HTTPS, with the certificate that [Server.CACert] returns.
	TLS bool
	// LockoutAttempts locks a user for good after this many wrong passwords in a row, as Keystone's
	// lockout_failure_attempts does. Zero never locks.
	LockoutAttempts int
	// Clock, if set, gives the time of timestamps, and by which tokens expire. The calls are recorded in real time.
	Clock interface{ Now() time.Time }
}

// Server is a running fake cloud on a loopback port.
type Server struct {
	now      func() time.Time
	http     *httptest.Server
	url      string
	lockout  int
	routes   []endpoint
	recorder proxy.Recorder[Call, Fault]

	mu       sync.Mutex
	projects []*Project
	users    []*User
	tokens   map[string]*token
	secrets  map[string]bool
	items    []item
	gateways int // external addresses handed out
}

// Start starts a cloud with no projects in it. The caller must Close it.
func Start(opts Options) (*Server, error) {
	if opts.LockoutAttempts < 0 {
		return nil, fmt.Errorf("starting the fake OpenStack: LockoutAttempts is %d, and cannot be negative", opts.LockoutAttempts)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the fake OpenStack: %w", err)
	}
	s := &Server{lockout: opts.LockoutAttempts, routes: endpoints(), tokens: map[string]*token{}, secrets: map[string]bool{}}
	s.now = time.Now
	if opts.Clock != nil {
		s.now = opts.Clock.Now
	}
	s.http = &httptest.Server{Listener: listener, Config: &http.Server{
		Handler:     http.HandlerFunc(s.serve),
		ReadTimeout: readTimeout,
		ErrorLog:    proxy.DiscardLog,
	}}
	if opts.TLS {
		s.url = "https://" + listener.Addr().String()
		s.http.StartTLS()
	} else {
		s.url = "http://" + listener.Addr().String()
		s.http.Start()
	}
	return s, nil
}

// Close stops the server and ends its connections. It is safe to call twice. The record stays readable.
func (s *Server) Close() {
	_ = s.http.Config.Close()
	s.http.Close()
}

// URL is Keystone's root, where clients discover its versions.
func (s *Server) URL() string { return s.url }

// AuthURL is Keystone's v3 endpoint, as people put it in OS_AUTH_URL.
func (s *Server) AuthURL() string { return s.url + "/v3" }

// CACert is the PEM certificate that a client must trust. It is nil without TLS.
func (s *Server) CACert() []byte {
	cert := s.http.Certificate()
	if cert == nil {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})
}

// Client returns an HTTP client that trusts the server.
func (s *Server) Client() *http.Client { return s.http.Client() }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	var tooLarge *http.MaxBytesError
	if err != nil && !errors.As(err, &tooLarge) {
		panic(http.ErrAbortHandler) // the client went away
	}
	s.answer(&request{Request: r, body: body, tooLarge: tooLarge != nil}).Serve(w, r, proxy.Upstream{})
}

// answer handles and records a call in one step, so that the record has the order in which the state changed.
func (s *Server) answer(r *request) proxy.Action {
	s.mu.Lock()
	defer s.mu.Unlock()

	handle := s.resolve(r)
	apply := func() reply {
		if r.tooLarge {
			return r.refusal(http.StatusRequestEntityTooLarge)
		}
		return handle(s, r)
	}
	covers := func(f Fault) bool {
		return f.Route.Covers(r.route) && (f.Project == nil || f.Project == r.project) && (f.Only == nil || f.Only(Call{Route: r.route, Target: s.target(r)}))
	}
	action, _ := s.recorder.Begin(covers, func(f Fault, hit bool) (Call, proxy.Action) {
		var answer reply
		if hit {
			answer = f.Effect.apply(r, apply)
		} else {
			answer = apply()
		}
		return s.logEntry(r, answer, hit), proxy.Action(answer.with("X-Openstack-Request-Id", "req-"+uuid.NewString()))
	})
	return action
}
