package apiproxy_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport/websocket"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/harness/apiproxy"
)

// These tests have a real apiserver give each refusal, and compare the proxy's with that.

// answer is what a client can tell two replies apart by.
type answer struct {
	Status                        int
	ContentType, RetryAfter, Body string
}

func (s scene) send(ctx context.Context, config *rest.Config, method, path string, body io.Reader) (answer, http.Header, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return answer{}, nil, err
	}
	request, _ := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(config.Host, "/")+path, body)
	response, err := client.Do(request)
	if err != nil {
		return answer{}, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	var text []byte
	if response.StatusCode >= http.StatusBadRequest {
		text, err = io.ReadAll(response.Body)
	}
	return answer{response.StatusCode, response.Header.Get("Content-Type"), response.Header.Get("Retry-After"), string(text)}, response.Header, err
}

func (s scene) ask(config *rest.Config, method, path string) answer {
	got, _, err := s.send(s.t.Context(), config, method, path, nil)
	s.Expect(err).NotTo(HaveOccurred())
	return got
}

// post creates an object that lasts until the test ends.
func (s scene) post(collection, name, object string) {
	client := s.direct.CoreV1().RESTClient()
	s.Expect(client.Post().AbsPath(collection).SetHeader("Content-Type", "application/json").Body([]byte(object)).Do(s.t.Context()).Error()).To(Succeed())
	s.t.Cleanup(func() {
		s.Expect(client.Delete().AbsPath(collection, name).Do(context.Background()).Error()).To(Succeed())
	})
}

// userWith returns a new user who may use the verbs on ConfigMaps, and a proxy for that user.
func (s scene) userWith(name string, verbs ...string) (*rest.Config, *apiproxy.Proxy) {
	user, err := s.env.AddUser(envtest.User{Name: name}, nil)
	s.Expect(err).NotTo(HaveOccurred())
	ctx, meta := s.t.Context(), metav1.ObjectMeta{Name: name}
	role := &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: verbs, APIGroups: []string{""}, Resources: []string{"configmaps"}}}}
	s.Expect(s.direct.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	s.Expect(s.direct.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	s.Eventually(func() answer { return s.ask(user.Config(), http.MethodGet, absent) }).Should(HaveField("Status", http.StatusNotFound))
	proxy, err := apiproxy.Start(user.Config())
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(proxy.Close)
	return user.Config(), proxy
}

const (
	configMaps = "/api/v1/namespaces/default/configmaps"
	absent     = configMaps + "/absent"
)

func forbidsAsRBACDoes(s scene) {
	var user *rest.Config
	user, s.proxy = s.userWith("limited", "get")
	s.inject(apiproxy.Fault{Effect: apiproxy.Refuse(http.StatusForbidden)})
	for _, call := range []string{
		"POST " + configMaps, "GET /api/v1/nodes?watch=1", "DELETE /api/v1/namespaces/default", "DELETE " + configMaps,
		"PATCH /apis/apps/v1/namespaces/web/deployments/a/status", "GET /metrics",
	} {
		method, path, _ := strings.Cut(call, " ")
		s.Expect(s.ask(s.proxy.RESTConfig(), method, path)).To(Equal(s.ask(user, method, path)), call)
	}
}

func throttlesAsPriorityAndFairnessDoes(s scene) {
	var user *rest.Config
	user, s.proxy = s.userWith("crowded", "get", "create")
	const group = "/apis/flowcontrol.apiserver.k8s.io/v1/"
	s.post(group+"prioritylevelconfigurations", "crowded", `{"metadata": {"name": "crowded"}, "spec": {"type": "Limited",
		"limited": {"nominalConcurrencyShares": 0, "borrowingLimitPercent": 0, "limitResponse": {"type": "Reject"}}}}`)
	s.post(group+"flowschemas", "crowded", `{"metadata": {"name": "crowded"}, "spec": {"priorityLevelConfiguration": {"name": "crowded"},
		"matchingPrecedence": 2, "rules": [{"subjects": [{"kind": "User", "user": {"name": "crowded"}}],
		"resourceRules": [{"verbs": ["*"], "apiGroups": [""], "resources": ["*"], "namespaces": ["*"]}]}]}}`)

	// A create whose body never comes takes the level's only seat.
	var genuine answer
	var header http.Header
	s.Eventually(func() (status int, err error) {
		body, writer := io.Pipe()
		s.t.Cleanup(func() { _ = writer.Close() })
		go func() { _, _, _ = s.send(s.t.Context(), user, http.MethodPost, configMaps, body) }()
		genuine, header, err = s.send(s.t.Context(), user, http.MethodGet, absent, nil)
		return genuine.Status, err
	}).WithPolling(100 * time.Millisecond).Should(Equal(http.StatusTooManyRequests))

	s.inject(apiproxy.Fault{Effect: apiproxy.Refuse(http.StatusTooManyRequests)})
	injected, injectedHeader, err := s.send(s.t.Context(), s.proxy.RESTConfig(), http.MethodGet, absent, nil)
	s.Expect(injected, err).To(Equal(genuine))
	for _, name := range []string{flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID, flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID} {
		s.Expect(injectedHeader.Get(name)).To(HaveLen(len(header.Get(name))))
	}
	err = s.create(kubernetes.NewForConfigOrDie(s.proxy.RESTConfig()), "throttled")
	s.Expect(err).To(MatchError(s.lastCall().Refusal))
}

func isUnavailableAsAnAggregatedAPIIs(s scene) {
	const name, path = "v1.down.example.com", "/apis/down.example.com/v1/things"
	s.post("/apis/apiregistration.k8s.io/v1/apiservices", name, `{"metadata": {"name": "`+name+`"}, "spec": {"group": "down.example.com",
		"version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "service": {"namespace": "default", "name": "absent"}}}`)
	s.inject(apiproxy.Fault{Effect: apiproxy.Refuse(http.StatusServiceUnavailable)})
	s.Eventually(func() answer { return s.ask(s.env.RESTConfig(), http.MethodGet, path) }).Should(Equal(s.ask(s.proxy.RESTConfig(), http.MethodGet, path)))
	err := s.create(s.via, "unavailable")
	s.Expect(err).To(MatchError(s.lastCall().Refusal))
}

// A test cannot make etcd time out at will. This is what the apiserver's ErrorToAPIStatus makes of an error that it does not know.
func timesOutWithNoReason(s scene) {
	s.inject(apiproxy.Fault{Effect: apiproxy.Refuse(http.StatusInternalServerError)})
	s.Expect(s.ask(s.proxy.RESTConfig(), http.MethodGet, absent).Body).To(MatchJSON(
		`{"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "message": "etcdserver: request timed out", "code": 500}`))
}

func initializesAsAWatchCacheDoes(s scene) {
	const templates = "/api/v1/podtemplates?"
	version := s.list(s.direct, "").ResourceVersion
	release, err := s.env.HoldCache(s.t.Context(), corev1.Resource("podtemplates"))
	s.Expect(err).NotTo(HaveOccurred())
	queries, genuine := []string{
		"watch=1", "resourceVersion=0", "", "limit=5", "limit=5&resourceVersion=0", "limit=5&labelSelector=a", "limit=5&fieldSelector=metadata.name%3Da",
		"limit=5&labelSelector=a&resourceVersion=" + version,
	}, map[string]answer{}
	for _, query := range queries {
		genuine[query] = s.ask(s.env.RESTConfig(), http.MethodGet, templates+query)
	}
	release()
	s.Eventually(func() answer { return s.ask(s.env.RESTConfig(), http.MethodGet, templates) }).Should(HaveField("Status", http.StatusOK))

	s.inject(apiproxy.Fault{Effect: apiproxy.Initializing()})
	for _, query := range queries {
		injected, want := s.ask(s.proxy.RESTConfig(), http.MethodGet, templates+query), genuine[query]
		// The apiserver asks for a longer wait as time goes on.
		s.Expect(anyNumber(injected.RetryAfter+injected.Body)).To(Equal(anyNumber(want.RetryAfter+want.Body)), query)
		s.Expect(injected.Status).To(Equal(want.Status), query)
	}
	s.Expect(s.ask(s.proxy.RESTConfig(), http.MethodGet, absent).Status).To(Equal(http.StatusNotFound))
}

// anyNumber masks the numbers in a text, except for its status.
func anyNumber(text string) string {
	return regexp.MustCompile(`("code":\d+)|\d+`).ReplaceAllString(text, "${1}#")
}

// socketWatch opens a watch of ConfigMaps. The function that it returns reads the messages until the watch is closed in good order.
func (s scene) socketWatch(config *rest.Config, version string) func() []string {
	sockets, holder, err := websocket.RoundTripperFor(config)
	s.Expect(err).NotTo(HaveOccurred())
	address, _ := url.Parse(strings.TrimSuffix(config.Host, "/") + configMaps + "?watch=1&resourceVersion=" + version)
	socket, err := websocket.Negotiate(sockets, holder, &http.Request{URL: address, Header: http.Header{"Origin": {config.Host}}}, "watch")
	s.Expect(err).NotTo(HaveOccurred())
	return func() (messages []string) {
		defer func() { _ = socket.Close() }()
		s.Expect(socket.SetReadDeadline(time.Now().Add(time.Minute))).To(Succeed())
		for {
			kind, message, err := socket.ReadMessage()
			if err != nil {
				s.Expect(err).To(MatchError(ContainSubstring("close 1000")))
				return messages
			}
			messages = append(messages, fmt.Sprint("type ", kind, ": ", anyNumber(string(message))))
		}
	}
}

func expiresAWebSocketAsTheAPIServerDoes(s scene) {
	genuine := s.socketWatch(s.env.RESTConfig(), "1")()
	s.Expect(genuine).To(ConsistOf(ContainSubstring(`"code":410`)))

	version := s.list(s.direct, "").ResourceVersion
	open := s.socketWatch(s.proxy.RESTConfig(), version)
	s.inject(apiproxy.Fault{Effect: apiproxy.Expire()}).Lift()
	s.Expect(open()).To(Equal(genuine))
	s.Expect(s.socketWatch(s.proxy.RESTConfig(), version)()).To(Equal(genuine))
	s.Expect(s.lastCall()).To(And(HaveField("Status", http.StatusGone), HaveField("Injected", true)))
}
