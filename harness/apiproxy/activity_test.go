package apiproxy_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/harness/apiproxy"
)

// promptedScene has an apiserver that sends an answer, or the event of a watch, only when it is given one.
func promptedScene(t *testing.T) (scene, chan<- string) {
	g, answers := NewWithT(t), make(chan string)
	g.SetDefaultEventuallyTimeout(time.Minute)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for watch, first := r.URL.Query().Has("watch"), true; watch || first; first = false {
			if watch {
				_ = http.NewResponseController(w).Flush()
			}
			select {
			case answer := <-answers:
				_, _ = fmt.Fprintln(w, answer)
			case <-t.Context().Done():
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	proxy, err := apiproxy.Start(&rest.Config{Host: server.URL})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(proxy.Close)
	return scene{WithT: g, t: t, proxy: proxy, via: kubernetes.NewForConfigOrDie(proxy.RESTConfig())}, answers
}

func (s scene) activity() string { return fmt.Sprintln(s.proxy.Activity()) }

const aConfigMap = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"}}`

func TestTheProxyIsBusyWhileACallIsInFlight(t *testing.T) {
	s, answers := promptedScene(t)
	s.Expect(s.activity()).To(Equal("0 false\n"))
	answered := make(chan error, 1)
	go func() { answered <- s.create(s.via, "c") }()
	s.Eventually(s.activity).Should(Equal("1 true\n"))
	answers <- aConfigMap
	s.Expect(<-answered).To(Succeed())
	s.Eventually(s.activity).Should(Equal("1 false\n"))
}

func TestAnOpenWatchKeepsTheProxyBusyOnlyWhileAnEventIsHeld(t *testing.T) {
	s, answers := promptedScene(t)
	w, err := s.via.CoreV1().ConfigMaps("default").Watch(t.Context(), metav1.ListOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	defer w.Stop()
	s.Eventually(s.activity).Should(Equal("1 false\n"))

	fault := s.inject(apiproxy.Fault{Effect: apiproxy.Delay(time.Hour)})
	answers <- `{"type":"ADDED","object":` + aConfigMap + "}"
	s.Eventually(s.activity).Should(Equal("1 true\n"))
	s.Expect(w.ResultChan()).NotTo(Receive())
	fault.Lift()
	s.Eventually(w.ResultChan()).Should(Receive(added("c")))
	s.Eventually(s.activity).Should(Equal("1 false\n"))
}
