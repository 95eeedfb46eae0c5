package watchcache

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/onsi/gomega/types"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/timing"
)

const (
	initializing = "storage is (re)initializing"
	maxBody      = 1 << 20
)

// user makes plain HTTP requests under a name of its own. client-go would retry a 429, and so hide it.
type user struct {
	*plane.Account
	scene *conformance.Scene
	name  string // of its ServiceAccount
	http  *http.Client
}

func newUser(s *conformance.Scene, rules ...rbacv1.PolicyRule) *user {
	u := &user{scene: s, name: s.Name("user")}
	var err error
	u.Account, err = s.Client.NewAccount(s.Ctx, u.name, rules)
	s.Must(err, "making a client")
	s.Secrets.Add(u.Config.BearerToken)
	u.Config.UserAgent = "telltale-probe"
	u.http, err = rest.HTTPClientFor(u.Config)
	s.Must(err, "making a client")
	return u
}

// answer is what the apiserver said to one request.
type answer struct {
	request string
	// code is zero if there was no answer; failure then says why.
	code    int
	failure error
	header  http.Header
	status  metav1.Status // of a refusal
}

func (a answer) String() string {
	if a.code == 0 {
		return fmt.Sprintf("no answer to %s: %v", a.request, a.failure)
	}
	text := fmt.Sprintf("%s -> %d %s %.200s", a.request, a.code, a.status.Reason, a.status.Message)
	return strings.TrimSpace(text)
}

func (a answer) auditID() string { return a.header.Get("Audit-Id") }

func (a answer) retryAfter() int {
	seconds, _ := strconv.Atoi(a.header.Get("Retry-After"))
	return seconds
}

func (u *user) request(ctx context.Context, method, path string, body io.Reader) *http.Request {
	// The method and the path are ours, and well-formed.
	request, _ := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(u.Config.Host, "/")+path, body)
	request.Header.Set("Content-Type", "application/json")
	return request
}

// open sends a request, and returns when its header has come or Timing.Prompt is over. The body of a success is the
// caller's to read until the function that is returned closes it. Any goroutine may call it.
func (u *user) open(method, path string, body []byte) (answer, io.Reader, func()) {
	a := answer{request: method + " " + path}
	ctx, cancel := context.WithCancelCause(u.scene.Ctx)
	limit := u.scene.Timing.Prompt()
	timer := time.AfterFunc(limit, func() { cancel(fmt.Errorf("it hangs, with no response header after %s", limit)) })
	defer timer.Stop()
	response, err := u.http.Do(u.request(ctx, method, path, bytes.NewReader(body))) //nolint:bodyclose // the caller does
	if err != nil {
		a.failure = err
		if ctx.Err() != nil {
			a.failure = context.Cause(ctx)
		}
		return a, http.NoBody, func() { cancel(nil) }
	}
	a.code, a.header = response.StatusCode, response.Header
	if a.code >= http.StatusBadRequest {
		_ = json.NewDecoder(io.LimitReader(response.Body, maxBody)).Decode(&a.status) // not every refusal is a Status
	}
	return a, response.Body, func() { cancel(nil); _ = response.Body.Close() }
}

// send makes a request whose body, if it succeeds, does not matter.
func (u *user) send(method, path string, body []byte) answer {
	a, _, done := u.open(method, path, body)
	done()
	return a
}

func (u *user) get(path string) answer { return u.send(http.MethodGet, path, nil) }

func (u *user) post(path string, object metav1.Object) answer {
	return u.send(http.MethodPost, path, evidence.Raw(object))
}

// eventually repeats a GET until its answer matches, and returns that answer.
func (u *user) eventually(path string, matcher types.GomegaMatcher) (last answer) {
	u.scene.Eventually(func() answer { last = u.get(path); return last }).WithPolling(timing.Resend).Should(matcher)
	return last
}

// audited returns the stages of the request that was so answered. The subject has failed if it does not log them.
func audited(s *conformance.Scene, a answer) audit.Entries {
	ctx, cancel := context.WithTimeout(s.Ctx, s.Timing.Reaction())
	defer cancel()
	stages, err := s.Log.Find(ctx, a.auditID())
	if err != nil && ctx.Err() != nil {
		s.Fail("a complete audit entry with the Audit-Id of "+a.String(), fmt.Sprintf("%d stage(s) with the id %q, and none final", len(stages), a.auditID()))
	}
	s.Must(err, "reading the audit log")
	return stages
}

func haveCode(code int) types.GomegaMatcher {
	return match.That(fmt.Sprint("status ", code), func(a answer) (bool, string) { return a.code == code, a.String() })
}

// beRefused matches the cache's own refusal, with a message that also has the given cause.
func beRefused(cause string) types.GomegaMatcher {
	want := fmt.Sprintf("429 TooManyRequests at once, with a message that begins %q", initializing)
	if cause != "" {
		want += fmt.Sprintf(" and names the cause, %.40q", cause)
	}
	return match.That(want, func(a answer) (bool, string) {
		return a.code == http.StatusTooManyRequests && a.status.Reason == metav1.StatusReasonTooManyRequests &&
			strings.HasPrefix(a.status.Message, initializing) && strings.Contains(a.status.Message, cause), a.String()
	})
}
