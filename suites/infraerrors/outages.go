package infraerrors

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/telltale/telltale/harness/lasterror"
	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/conformance"
)

const proxyPage = "<html><head><title>Welcome</title></head><body>Please accept the terms of this network.</body></html>\n"

var outageIsRetryable = conformance.Requirement{
	Name: "outage-is-retryable", Level: conformance.Strict,
	Sentence: "a 500, a 503 or a refused connection is reported, with no code that stops retries",
	Why:      "Such a code fails every shoot that happened to reconcile during the outage, and each then needs a person.",
	Run: func(s *conformance.Scene) {
		broken, overloaded, down := newShoot(s).named("a 500"), newShoot(s).named("a 503"), newShoot(s).named("a refused connection")
		broken.inject("logins get a 500", openstack.Fault{Route: login, Effect: openstack.Refuse(http.StatusInternalServerError)})
		overloaded.inject("logins get a 503", openstack.Fault{Route: login, Effect: openstack.Refuse(http.StatusServiceUnavailable)})
		down.secret["authURL"] = "http://" + closedAddress(s) + "/v3"
		s.Logf("Keystone refuses connections")
		for _, sh := range []*shoot{broken, overloaded, down} {
			sh.begin()
		}

		retryable := lasterror.HaveNoneOf(stopsRetries...)
		broken.expect(broken.refused(login, http.StatusInternalServerError), retryable)
		overloaded.expect(overloaded.refused(login, http.StatusServiceUnavailable), retryable)
		down.expect(down.errorAfter(time.Time{}), retryable)
	},
}

var proxyPageIsNotAuth = conformance.Requirement{
	Name: "proxy-page-is-not-auth", Level: conformance.Strict,
	Sentence: "an HTML page in place of a token is reported, but not as ERR_INFRA_UNAUTHENTICATED",
	Why:      "Keystone never saw the credentials, so replacing them cannot help.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.inject("a proxy answers logins with a page of its own",
			openstack.Fault{Route: login, Effect: openstack.Respond(http.StatusCreated, "text/html", proxyPage)})
		sh.expect(sh.begin().refused(login, http.StatusCreated), lasterror.HaveNoneOf(unauthenticated))
	},
}

var namesDoNotChangeCodes = conformance.Requirement{
	Name: "names-do-not-change-codes", Level: conformance.Strict,
	Sentence: "an outage gets the same codes whatever words the names contain",
	Why:      "Names appear in URLs and so in errors. Matching the text gives a shoot called \"conflict\" a wrong diagnosis.",
	Run: func(s *conformance.Scene) {
		// The fault is on a call that comes after the check, when a subject has begun to use the names.
		begin := func(word string) *shoot {
			sh := newShoot(s).named("names with " + strconv.Quote(word))
			sh.name, sh.pool = s.Name(word), word
			sh.cloud.AddExternalNetwork(sh.pool)
			sh.inject("calls for subnets get a 503"+sh.suffix(),
				openstack.Fault{Route: anySubnetsCall, Effect: openstack.Refuse(http.StatusServiceUnavailable)})
			return sh.begin()
		}
		plain, worded := begin("plain"), []*shoot{begin("conflict"), begin("quotas")}

		usual, err := lasterror.Of(plain.refused(anySubnetsCall, http.StatusServiceUnavailable))
		if err != nil {
			s.Fail("a well-formed status", err.Error())
		}
		for _, sh := range worded {
			sh.expect(sh.refused(anySubnetsCall, http.StatusServiceUnavailable), lasterror.HaveCodes(usual.Codes...))
		}
	},
}

// closedAddress returns a loopback address that refuses connections until the requirement ends. A port that was merely
// free could be taken meanwhile, so a connection that outlives its listener holds it.
func closedAddress(s *conformance.Scene) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err, "reserving a port")
	defer func() { _ = listener.Close() }()
	near, err := net.Dial("tcp", listener.Addr().String())
	s.Must(err, "reserving a port")
	s.Defer(func(context.Context) error { return near.Close() })
	far, err := listener.Accept()
	s.Must(err, "reserving a port")
	s.Defer(func(context.Context) error { return far.Close() })
	return listener.Addr().String()
}
