package apiproxy_test

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/telltale/telltale/harness/apiproxy"
)

func (s scene) list(c *kubernetes.Clientset, version string) *corev1.ConfigMapList {
	list, err := c.CoreV1().ConfigMaps("default").List(s.t.Context(), metav1.ListOptions{ResourceVersion: version})
	s.Expect(err).NotTo(HaveOccurred())
	return list
}

func (s scene) watchFrom(c *kubernetes.Clientset, version string) <-chan watch.Event {
	w, err := c.CoreV1().ConfigMaps("default").Watch(s.t.Context(), metav1.ListOptions{ResourceVersion: version})
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(w.Stop)
	return w.ResultChan()
}

// rest returns the events of a watch until it ends.
func (s scene) rest(events <-chan watch.Event) (all []watch.Event) {
	for event := range events {
		all = append(all, event)
	}
	return all
}

func added(name string) OmegaMatcher {
	return And(HaveField("Type", watch.Added), HaveField("Object", HaveField("Name", name)))
}

func breaksAWatch(s scene) {
	version := s.list(s.direct, "").ResourceVersion
	events := s.watchFrom(s.via, version)
	fault := s.inject(apiproxy.Fault{Effect: apiproxy.Break()})
	s.Expect(fault.Fired()).To(Equal(1))
	s.Expect(s.create(s.via, "in-the-gap")).To(Succeed())
	s.Eventually(s.watchFrom(s.via, version)).Should(Receive(added("in-the-gap")), "a later watch is spared")
	fault.Lift()
	s.Expect(s.rest(events)).NotTo(ContainElement(HaveField("Type", watch.Added)))
	s.Expect(s.proxy.Calls()).To(HaveExactElements(HaveField("Cut", true), HaveField("Cut", false), HaveField("Cut", false)))
}

func expiresAWatch(s scene) {
	gone := And(HaveField("Type", watch.Error), HaveField("Object", HaveField("Reason", metav1.StatusReasonExpired)))
	for name, c := range map[string]struct {
		contentType string
		ending      OmegaMatcher
	}{"json": {"application/json", ConsistOf(gone)}, "protobuf": {"application/vnd.kubernetes.protobuf", BeEmpty()}} {
		config := s.proxy.RESTConfig()
		config.ContentType = c.contentType
		via, version := kubernetes.NewForConfigOrDie(config), s.list(s.direct, "").ResourceVersion
		events := s.watchFrom(via, version)
		fault := s.inject(apiproxy.Fault{Route: apiproxy.Route{Resource: "configmaps"}, Effect: apiproxy.Expire()})
		s.Expect(s.create(s.direct, "missed-"+name)).To(Succeed())
		fault.Lift()
		s.Expect(s.rest(events)).To(c.ending, name)
		s.Expect(s.rest(s.watchFrom(via, version))).To(ConsistOf(gone), name)

		events = s.watchFrom(via, s.list(via, "").ResourceVersion)
		s.Expect(s.create(s.direct, "seen-"+name)).To(Succeed())
		s.Eventually(events).Should(Receive(added("seen-" + name)))
	}
}

func servesAnOlderView(s scene) {
	version := s.list(s.direct, "").ResourceVersion
	s.Expect(s.create(s.direct, "newer")).To(Succeed())
	fault, newer := s.inject(apiproxy.Fault{Effect: apiproxy.Stale(version)}), ContainElement(HaveField("Name", "newer"))
	s.Expect(s.list(s.via, "").Items).To(newer, "a consistent read is never stale")
	s.Expect(s.list(s.via, "0")).To(And(HaveField("ResourceVersion", version), HaveField("Items", Not(newer))))
	s.Expect(fault.Fired()).To(Equal(1))
	s.Eventually(s.watchFrom(s.via, version)).Should(Receive(added("newer")))

	for _, bad := range []apiproxy.Fault{
		{Effect: apiproxy.Stale("")}, {Route: createConfigMaps, Effect: apiproxy.Stale(version)}, {Route: createConfigMaps, Effect: apiproxy.Break()},
	} {
		s.Expect(s.proxy.Inject(bad)).Error().To(HaveOccurred())
	}
}

func letsATokenExpire(s scene) {
	renewed, expire := s.proxy.RenewToken()
	s.Expect(s.proxy.RESTConfig().BearerToken).To(Equal(renewed))
	s.Expect(s.create(s.via, "with-the-old")).To(Succeed())
	expire()
	s.Expect(s.create(s.via, "too-late")).To(MatchError(apierrors.IsUnauthorized, "is a 401"))
	s.Expect(s.create(kubernetes.NewForConfigOrDie(s.proxy.RESTConfig()), "with-the-new")).To(Succeed())
	s.Expect(s.proxy.Calls()).To(HaveExactElements(HaveField("Injected", false), HaveField("Injected", true), HaveField("Injected", false)))
}
