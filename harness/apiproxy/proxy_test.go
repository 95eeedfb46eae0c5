package apiproxy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"go.uber.org/goleak"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/harness/apiproxy"
)

var createConfigMaps = apiproxy.Route{Verb: "create", Resource: "configmaps"}

// scene is one test's proxy, with a client that goes through it and one that does not.
type scene struct {
	*WithT
	t           *testing.T
	env         *harness.Env
	proxy       *apiproxy.Proxy
	via, direct *kubernetes.Clientset
}

func (s scene) inject(f apiproxy.Fault) *apiproxy.Injection {
	injection, err := s.proxy.Inject(f)
	s.Expect(err).NotTo(HaveOccurred())
	return injection
}

func (s scene) create(c *kubernetes.Clientset, name string) error {
	return c.CoreV1().RESTClient().Post().Namespace("default").Resource("configmaps").MaxRetries(0).
		Body(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}).Do(s.t.Context()).Error()
}

func (s scene) stored(name string) bool {
	_, err := s.direct.CoreV1().ConfigMaps("default").Get(s.t.Context(), name, metav1.GetOptions{})
	return err == nil
}

func (s scene) watch() <-chan watch.Event {
	list, err := s.direct.CoreV1().ConfigMaps("default").List(s.t.Context(), metav1.ListOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	w, err := s.via.CoreV1().ConfigMaps("default").Watch(s.t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(w.Stop)
	return w.ResultChan()
}

func TestOnARealAPIServer(t *testing.T) {
	env := harness.New(t, harness.Options{})
	direct := kubernetes.NewForConfigOrDie(env.RESTConfig())
	for name, test := range map[string]func(scene){
		"identity": keepsTheIdentity, "strangers": turnsStrangersAway, "routes": recordsRoutes, "refusals": refuses,
		"lost reply": losesAReply, "delay": delays, "lift": letsGoWhenLifted, "close": closesWithAWatchHeld, "bad faults": rejectsBadFaults,
		"one object": refusesOneObject, "one name": refusesByName, "other clients": suitsOtherClients,
		"broken watch": breaksAWatch, "expired watch": expiresAWatch, "stale list": servesAnOlderView, "token": letsATokenExpire,
		"conflict": losesToACompetingWrite, "no conflict": sparesWritesThatCannotLose, "dry run": sparesADryRun, "reads": recordsReads,
		"real 403": forbidsAsRBACDoes, "real 429": throttlesAsPriorityAndFairnessDoes, "real 503": isUnavailableAsAnAggregatedAPIIs,
		"real cache": initializesAsAWatchCacheDoes, "real 410": expiresAWebSocketAsTheAPIServerDoes, "500": timesOutWithNoReason,
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.SetDefaultEventuallyTimeout(time.Minute)
			proxy, err := apiproxy.Start(env.RESTConfig())
			g.Expect(err).NotTo(HaveOccurred())
			defer proxy.Close()
			test(scene{g, t, env, proxy, kubernetes.NewForConfigOrDie(proxy.RESTConfig()), direct})
		})
	}
}

func keepsTheIdentity(s scene) {
	review, err := s.via.AuthenticationV1().SelfSubjectReviews().Create(s.t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(review.Status.UserInfo.Username).To(Equal("telltale"))
	s.Expect(s.proxy.RESTConfig().Host).To(HavePrefix("https://127.0.0.1:"))
}

func turnsStrangersAway(s scene) {
	for _, token := range []string{"", "another"} {
		config := s.proxy.RESTConfig()
		config.BearerToken = token
		s.Expect(s.create(kubernetes.NewForConfigOrDie(config), "stranger")).To(MatchError(apierrors.IsUnauthorized, "is a 401"))
	}
	s.Expect(s.stored("stranger")).To(BeFalse())
	s.Expect(s.proxy.Calls()).To(BeEmpty())
}

func recordsRoutes(s scene) {
	for _, name := range []string{"a", "b"} {
		_, _ = s.via.AppsV1().Deployments("web").GetScale(s.t.Context(), name, metav1.GetOptions{})
	}
	_, _ = s.via.CoreV1().Nodes().List(s.t.Context(), metav1.ListOptions{})
	_, _ = s.via.ServerVersion()
	s.watch()
	s.Expect(s.proxy.Routes()).To(Equal([]apiproxy.Route{
		{Verb: "get", Resource: "deployments.apps/scale"}, {Verb: "list", Resource: "nodes"},
		{Verb: "get", Resource: "/version"}, {Verb: "watch", Resource: "configmaps"},
	}))
	s.Expect(s.proxy.Calls()[1].String()).To(Equal("get deployments.apps/scale web/b -> 404"))
}

func refuses(s scene) {
	for status, is := range map[int]func(error) bool{
		http.StatusForbidden: apierrors.IsForbidden, http.StatusConflict: apierrors.IsConflict, http.StatusServiceUnavailable: apierrors.IsServiceUnavailable,
		http.StatusInternalServerError: apierrors.IsInternalError, http.StatusTooManyRequests: apierrors.IsTooManyRequests,
	} {
		fault := s.inject(apiproxy.Fault{Route: createConfigMaps, Times: 1, Effect: apiproxy.Refuse(status)})
		s.Expect(s.via.CoreV1().ConfigMaps("default").List(s.t.Context(), metav1.ListOptions{})).Error().NotTo(HaveOccurred())
		s.Expect(fault.Fired()).To(BeZero())
		err := s.create(s.via, "refused")
		s.Expect(err).To(MatchError(is, http.StatusText(status)))
		_, retry := apierrors.SuggestsClientDelay(err)
		s.Expect(retry).To(Equal(status == http.StatusTooManyRequests))
		s.Expect(fault.Fired()).To(Equal(1))
	}
	s.Expect(s.stored("refused")).To(BeFalse())
	s.Expect(s.create(s.via, "refused")).To(Succeed(), "every fault is used up")
}

func losesAReply(s scene) {
	storedMeanwhile := make(chan bool, 1)
	s.inject(apiproxy.Fault{Route: createConfigMaps, Times: 1, Effect: apiproxy.Interrupt(func() { storedMeanwhile <- s.stored("cut") })})
	s.inject(apiproxy.Fault{Route: createConfigMaps, Times: 1, Effect: apiproxy.DropReply()})
	for i, name := range []string{"cut", "lost"} {
		err := s.create(s.via, name)
		s.Expect(err).To(HaveOccurred())
		s.Expect(apierrors.ReasonForError(err)).To(BeEmpty(), "there is no answer to take a reason from")
		s.Expect(s.stored(name)).To(BeTrue())
		s.Expect(s.proxy.Calls()[i].String()).To(Equal("create configmaps default -> 201 (reply dropped)"))
	}
	s.Expect(storedMeanwhile).To(Receive(BeTrue()))
}

func delays(s scene) {
	const lag = 300 * time.Millisecond
	events := s.watch()
	s.inject(apiproxy.Fault{Route: apiproxy.Route{Resource: "configmaps"}, Effect: apiproxy.Delay(lag)})
	begun := time.Now()
	names := []string{"late-1", "late-2", "late-3"}
	for _, name := range names {
		s.Expect(s.create(s.via, name)).To(Succeed())
	}
	for _, name := range names {
		s.Eventually(events).Should(Receive(HaveField("Object.Name", name)))
		s.Expect(time.Since(begun)).To(BeNumerically(">=", lag))
	}
}

func (s scene) hold(name string) (<-chan watch.Event, *apiproxy.Injection) {
	events, fault := s.watch(), s.inject(apiproxy.Fault{Effect: apiproxy.Delay(time.Hour)})
	s.Expect(s.create(s.direct, name)).To(Succeed())
	s.Eventually(fault.Fired).ShouldNot(BeZero())
	s.Expect(events).NotTo(Receive())
	return events, fault
}

func letsGoWhenLifted(s scene) {
	events, fault := s.hold("held")
	fault.Lift()
	fault.Lift()
	s.Eventually(events).Should(Receive(HaveField("Object.Name", "held")))
}

func closesWithAWatchHeld(s scene) {
	s.Expect(s.stored("none")).To(BeFalse()) // so that the direct client's connection is there beforehand
	before := goleak.IgnoreCurrent()
	var err error
	s.proxy, err = apiproxy.Start(s.env.RESTConfig())
	s.Expect(err).NotTo(HaveOccurred())
	s.via = kubernetes.NewForConfigOrDie(s.proxy.RESTConfig())
	events, _ := s.hold("never")
	s.proxy.Close()
	s.proxy.Close()
	s.Eventually(events).Should(BeClosed())
	s.Expect(s.proxy.Calls()).To(HaveLen(1))
	s.Eventually(func() error { return goleak.Find(before) }).Should(Succeed())
}

func rejectsBadFaults(s scene) {
	for cause, fault := range map[string]apiproxy.Fault{
		"no Effect":        {},
		"from 400 to 599":  {Effect: apiproxy.Refuse(http.StatusOK)},
		"longer than zero": {Effect: apiproxy.Delay(0)},
		"-1 times":         {Times: -1, Effect: apiproxy.DropReply()},
		`the verb "POST"`:  {Route: apiproxy.Route{Verb: "POST"}, Effect: apiproxy.DropReply()},
		"only a watch":     {Route: createConfigMaps, Effect: apiproxy.Delay(time.Second)},
	} {
		s.Expect(s.proxy.Inject(fault)).Error().To(MatchError(ContainSubstring(cause)))
	}
	s.Expect(apiproxy.Start(nil)).Error().To(MatchError(ContainSubstring("names no apiserver")))
}

func refusesOneObject(s scene) {
	s.inject(apiproxy.Fault{Route: createConfigMaps, Effect: apiproxy.Refuse(http.StatusForbidden), Only: func(c apiproxy.Call) bool { return c.Creates == "second" }})
	for i, contentType := range []string{"application/json", "application/vnd.kubernetes.protobuf"} {
		config := s.proxy.RESTConfig()
		config.ContentType = contentType
		create := func(meta metav1.ObjectMeta) error {
			_, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default").Create(s.t.Context(), &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{})
			return err
		}
		s.Expect(create(metav1.ObjectMeta{Name: fmt.Sprint("first-", i)})).To(Succeed())
		s.Expect(create(metav1.ObjectMeta{GenerateName: "second"})).To(Succeed())
		refusal := create(metav1.ObjectMeta{Name: "second"})
		s.Expect(refusal).To(MatchError(s.proxy.Calls()[3*i+2].Refusal))
	}
}

func refusesByName(s scene) {
	fault := s.inject(apiproxy.Fault{Route: apiproxy.Route{Resource: "configmaps"}, Namespace: "default", Name: "named", Effect: apiproxy.Refuse(http.StatusForbidden)})
	here, ctx := s.via.CoreV1().ConfigMaps("default"), s.t.Context()
	refused := func(_ any, err error) bool { return apierrors.IsForbidden(err) }
	s.Expect(s.create(s.via, "named")).To(MatchError(apierrors.IsForbidden, "a 403"))
	s.Expect(refused(here.Get(ctx, "named", metav1.GetOptions{}))).To(BeTrue())
	s.Expect(refused(here.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=named"}))).To(BeTrue())

	s.Expect(s.create(s.via, "named-otherwise")).To(Succeed())
	s.Expect(here.List(ctx, metav1.ListOptions{})).Error().NotTo(HaveOccurred())
	_, err := s.via.CoreV1().ConfigMaps("kube-system").Get(ctx, "named", metav1.GetOptions{})
	s.Expect(err).To(MatchError(apierrors.IsNotFound, "a 404"))
	s.Expect(fault.Fired()).To(Equal(3))
}

// Python's client writes the scheme in lower case, and strict ones refuse a certificate that is its own CA.
func suitsOtherClients(s scene) {
	config := s.proxy.RESTConfig()
	client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(config))
	s.Expect(err).NotTo(HaveOccurred())
	defer client.CloseIdleConnections()
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, config.Host+"/api", nil)
	request.Header.Set("Authorization", "bearer "+config.BearerToken)
	reply, err := client.Do(request)
	s.Expect(reply, err).To(HaveHTTPStatus(http.StatusOK))
	s.Expect(reply.Body.Close()).To(Succeed())
	s.Expect(reply.TLS.VerifiedChains[0]).To(HaveExactElements(HaveField("IsCA", false), HaveField("IsCA", true)))
}
