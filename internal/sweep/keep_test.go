package sweep

import (
	"context"
	"io"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/telltale/telltale/internal/report"
)

func TestAKeptTrialHasItsFaultAndItsSubjectUntilItIsInterrupted(t *testing.T) {
	g, o := NewWithT(t), toyOptions(t, "silent", "within: {tell: 3s}", refusedCreate)
	o.Keep = true
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	output, status := gbytes.NewBuffer(), make(chan int, 1)
	go func() {
		code, err := Run(ctx, nil, o, output)
		if err != nil {
			t.Error(err)
		}
		status <- code
	}()
	g.Eventually(output, 5*time.Minute).Should(gbytes.Say("  env KUBECONFIG="))
	shown := regexp.MustCompile(`(?s)export KUBECONFIG=(\S+).*dlv attach (\d+).*env KUBECONFIG=(\S+)`).FindStringSubmatch(string(output.Contents()))
	create := func(kubeconfig string) error {
		config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
		g.Expect(err).NotTo(HaveOccurred())
		http, err := rest.HTTPClientFor(config)
		g.Expect(err).NotTo(HaveOccurred())
		defer utilnet.CloseIdleConnectionsFor(http.Transport)
		clients, err := kubernetes.NewForConfigAndClient(config, http)
		g.Expect(err).NotTo(HaveOccurred())
		_, err = clients.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "mine"}}, metav1.CreateOptions{})
		return err
	}
	g.Expect(create(shown[3])).To(MatchError(apierrors.IsForbidden, "the fault"))
	g.Expect(create(shown[1])).To(Succeed())
	pid, _ := strconv.Atoi(shown[2])
	g.Expect(syscall.Kill(pid, 0)).To(Succeed())
	g.Expect(report.Read(o.Out)).To(HaveField("ExitStatus", report.ExitFailed))

	interrupt()
	g.Expect(<-status).To(Equal(report.ExitFailed))
	g.Expect(syscall.Kill(pid, 0)).To(MatchError(syscall.ESRCH))
	g.Expect(shown[1]).NotTo(BeAnExistingFile())
}

func TestKeepNeedsAFocus(t *testing.T) {
	o := toyOptions(t, "", "")
	o.Keep = true
	_, err := Run(t.Context(), nil, o, io.Discard)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("--keep needs --focus")))
}
