package apiproxy

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/telltale/telltale/internal/proxy"
)

// arrival is a call that is being served.
type arrival struct {
	Call
	info    *request.RequestInfo
	query   url.Values
	upgrade bool
	// tokenExpired says that its token has expired, and versionExpired that it resumes a watch which has.
	tokenExpired, versionExpired bool
	// effect is that of the fault which has hit it.
	effect Effect
	// managedFields are those that a Conflict has found in its object, and beaten says that the competing write was made.
	managedFields []metav1.ManagedFieldsEntry
	beaten        bool
	// amend changes its entry in the call log.
	amend func(func(*Call))
}

// mayBeLive reports whether the call is a list that is not known to be an informer's.
func (a *arrival) mayBeLive() bool { return a.Route.Verb == "list" && !a.Informer }

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.owed.Add(1)
	answered := sync.OnceFunc(func() { p.owed.Add(-1) })
	defer answered()
	bearer, known := p.authenticate(r)
	if !known {
		statusRefusal(apierrors.NewUnauthorized("the API proxy takes only the token of its RESTConfig")).reply.Serve(w, r, proxy.Upstream{})
		return
	}
	a := &arrival{query: r.URL.Query(), upgrade: r.Header.Get("Upgrade") != "", tokenExpired: bearer.expired}
	a.Call, a.info = callOf(r)
	a.Method, a.Path = r.Method, r.URL.Path
	var user string
	p.locked(func() {
		if p.closed {
			panic(http.ErrAbortHandler)
		}
		p.busy.Add(1)
		a.versionExpired, user = a.resumes() && p.expired[a.collection()], p.user
	})
	defer p.busy.Done()

	var action proxy.Action
	action, a.amend = p.recorder.Begin(
		func(f Fault) bool { return !a.tokenExpired && f.hitsOnArrival(r.Context(), a) },
		func(f Fault, hit bool) (Call, proxy.Action) { return a.decide(f.Effect, hit, user) },
	)
	if a.mayBeLive() {
		p.noteList(a)
	} else if a.resumes() {
		p.noteWatch(a)
	}
	if a.effect.competitor != nil { // other calls go on meanwhile, since the write may reach a webhook that makes some
		a.beaten = a.effect.competitor.beat(r.Context(), a)
		if !a.beaten {
			a.effect.missed.Add(1)
		}
		a.amend(func(c *Call) { c.Injected = a.beaten })
	}

	transport := p.transport
	if a.upgrade {
		transport = p.upgrades
	}
	action.Serve(w, r, proxy.Upstream{
		Transport: transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(p.target)
			r.Out.Header.Del("Authorization")
			if a.effect.version != "" {
				backdate(r.Out.URL, a.effect.version)
			}
		},
		Inspect: func(response *http.Response) {
			served := response.StatusCode <= http.StatusOK && a.effect.interrupt == nil
			if served && a.versionExpired { // only a WebSocket comes so far, for the apiserver's own handshake
				replaceBody(response, io.NopCloser(bytes.NewReader(lastFrames(a.expiredEvent()))))
				return
			}
			if served && a.Route.Verb == "watch" {
				p.relayWatch(r.Context(), &stream{a, make(chan *proxy.Entry[Fault], 1)}, response)
				answered()
			}
			if served && !a.resumes() && (a.Route.Verb == "list" || a.Route.Verb == "watch") {
				p.locked(func() { delete(p.expired, a.collection()) })
			}
			if served && a.mayBeLive() {
				p.noteListed(a, response)
			}
			a.recordReply(response)
		},
	})
}

// decide returns the call's entry in the log, and what to do with it.
func (a *arrival) decide(effect Effect, hit bool, user string) (Call, proxy.Action) {
	if a.tokenExpired {
		effect, hit = Refuse(http.StatusUnauthorized), true
	}
	a.effect = effect
	entry := a.Call
	entry.Time, entry.Injected, entry.Dropped = time.Now(), hit && effect.competitor == nil || a.versionExpired, effect.interrupt != nil
	switch {
	case effect.status != 0:
		refused := effect.refusal(a, user)
		entry.Status, entry.Refusal, entry.Reply = effect.status, refused.message, strings.TrimSpace(string(refused.reply.Body))
		return entry, refused.reply
	case a.versionExpired && !hit:
		entry.Status, entry.Refusal = http.StatusGone, a.tooOld().Error()
		if !a.upgrade {
			return entry, proxy.Reply(http.StatusOK, "application/json", a.expiredEvent())
		}
	}
	return entry, proxy.Action{Interrupt: effect.interrupt}
}

// recordReply adds the apiserver's reply to the call's entry in the log.
func (a *arrival) recordReply(response *http.Response) {
	var lost, invalid string
	if a.beaten {
		lost = statusMessage(response, http.StatusConflict, http.StatusUnprocessableEntity)
	} else {
		invalid = statusMessage(response, http.StatusBadRequest, http.StatusUnprocessableEntity)
	}
	forbidden, generated := statusMessage(response, http.StatusForbidden), generatedName(a.Call, response)
	a.amend(func(c *Call) {
		c.Status, c.Refusal, c.Forbidden, c.Invalid, c.Generated = response.StatusCode, lost, forbidden, invalid, generated
	})
}
