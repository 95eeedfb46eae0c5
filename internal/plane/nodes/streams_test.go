package nodes_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/client-go/transport/websocket"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/plane/nodes"
	"github.com/telltale/telltale/internal/process/supervise"
)

func TestPodsEndAndAnswerThroughTheAPIProxy(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(testTimeout)
	p, err := plane.Start(ctx, plane.Options{
		Etcd: testbed.Stock(t, binaries.Etcd), APIServer: supervise.Command{Args: []string{testbed.Stock(t, binaries.APIServer)}}, Stock: true, Network: true,
	})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(p.Stop()).To(Succeed()) }()
	streams, err := nodes.StartStreams(func(pod string, command []string) (string, string, int) {
		return pod + " ran " + strings.Join(command, "+"), "oh", 3
	}, func(_ context.Context, namespace, pod string, port int, stream io.ReadWriteCloser) error {
		_, err := fmt.Fprintf(stream, "%s/%s:%d", namespace, pod, port)
		return err
	})
	g.Expect(err).NotTo(HaveOccurred())
	defer streams.Close()
	p.Network.Add(streams.Route)
	proxy, err := apiproxy.Start(p.Config)
	g.Expect(err).NotTo(HaveOccurred())
	defer proxy.Close()
	config := proxy.RESTConfig()
	address := func(path string) *url.URL {
		u, _ := url.Parse(config.Host + "/api/v1/namespaces/default/pods" + path)
		return u
	}

	defer nodes.StartKubeletWith(p.Client, "n", nodes.KubeletOptions{Clock: p.Clock, Ending: func(pod *corev1.Pod) (bool, time.Duration, int) {
		return pod.Name != "runs", 0, map[string]int{"fails": 1, "loops": 1}[pod.Name]
	}}).Stop()
	g.Expect(p.Client.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n"}, Status: corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodes.Documentation.Address("n")}}},
	})).To(Succeed())
	for name, want := range map[string]OmegaMatcher{
		"runs": HaveField("Phase", corev1.PodRunning), "ends": HaveField("Phase", corev1.PodSucceeded), "fails": HaveField("Phase", corev1.PodFailed),
		"loops": HaveField("ContainerStatuses", ConsistOf(HaveField("RestartCount", BeNumerically(">=", 2)))),
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: corev1.PodSpec{
			NodeName: "n", RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "c", Image: "i"}},
		}}
		if name == "loops" {
			pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
		}
		g.Expect(p.Client.Create(ctx, pod)).To(Succeed())
		g.Eventually(func() (corev1.PodStatus, error) {
			err := p.Client.Get(ctx, client.ObjectKeyFromObject(pod), pod)
			return pod.Status, err
		}).Should(want, name)
	}

	for name, connect := range map[string]func(*url.URL) (remotecommand.Executor, error){
		"SPDY": func(u *url.URL) (remotecommand.Executor, error) {
			return remotecommand.NewSPDYExecutor(config, http.MethodPost, u)
		},
		"WebSocket": func(u *url.URL) (remotecommand.Executor, error) {
			return remotecommand.NewWebSocketExecutor(config, http.MethodGet, u.String())
		},
	} {
		var stdout, stderr strings.Builder
		exec, err := connect(address("/runs/exec?command=a&command=b&stdout=1&stderr=1"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(exec.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr})).To(MatchError(ContainSubstring("exit code 3")), name)
		g.Expect([]string{stdout.String(), stderr.String()}).To(Equal([]string{"runs ran a+b", "oh"}), name)
		attach, err := connect(address("/runs/attach?stdout=1"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(attach.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &stdout})).To(Succeed(), name)
	}

	transport, upgrader, err := spdy.RoundTripperFor(config)
	g.Expect(err).NotTo(HaveOccurred())
	forward, protocol, err := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, address("/runs/portforward")).Dial("portforward.k8s.io")
	g.Expect(protocol, err).To(Equal("portforward.k8s.io"))
	openStream := func(kind string) io.Reader {
		header := http.Header{}
		header.Set(corev1.StreamType, kind)
		header.Set(corev1.PortHeader, "6379")
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		stream, err := forward.CreateStream(header)
		g.Expect(err).NotTo(HaveOccurred())
		return stream
	}
	openStream(corev1.StreamTypeError)
	g.Expect(io.ReadAll(openStream(corev1.StreamTypeData))).To(BeEquivalentTo("default/runs:6379"))
	g.Expect(forward.Close()).To(Succeed())

	delay, err := proxy.Inject(apiproxy.Fault{Effect: apiproxy.Delay(time.Millisecond)})
	g.Expect(err).NotTo(HaveOccurred())
	sockets, holder, err := websocket.RoundTripperFor(config)
	g.Expect(err).NotTo(HaveOccurred())
	watch, err := websocket.Negotiate(sockets, holder, &http.Request{URL: address("?watch=1"), Header: http.Header{"Origin": {config.Host}}}, "watch")
	g.Expect(err).NotTo(HaveOccurred())
	_, event, err := watch.ReadMessage()
	g.Expect(string(event), err).To(ContainSubstring(`"ADDED"`))
	g.Expect(delay.Fired()).NotTo(BeZero())
	proxy.Close() // with the watch still open
	_ = watch.Close()
}
