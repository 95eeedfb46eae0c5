package controller_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	ctrlwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"

	examplev1 "github.com/telltale/telltale/examples/operator/api/v1"
	"github.com/telltale/telltale/examples/operator/internal/controller"
	"github.com/telltale/telltale/examples/operator/internal/webhook"
	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/harness/apiproxy"
)

var (
	k8sClient client.Client
	proxy     *apiproxy.Proxy
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "controllers")
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	Expect(examplev1.AddToScheme(scheme.Scheme)).To(Succeed())
	manifests := []string{"../../config/rendered.yaml"}
	env := harness.New(GinkgoT(), harness.Options{CRDs: manifests, Webhooks: &envtest.WebhookInstallOptions{Paths: manifests}})
	cfg, hooks := env.RESTConfig(), env.Webhooks()

	var err error
	k8sClient, err = client.New(cfg, client.Options{})
	Expect(err).NotTo(HaveOccurred())
	proxy, err = apiproxy.Start(cfg)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(proxy.Close)

	mgr, err := ctrl.NewManager(proxy.RESTConfig(), ctrl.Options{
		Metrics:       server.Options{BindAddress: "0"},
		WebhookServer: ctrlwebhook.NewServer(ctrlwebhook.Options{Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir}),
	})
	Expect(err).NotTo(HaveOccurred())
	Expect((&controller.WebsiteReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)).To(Succeed())
	Expect(webhook.Website{DefaultImage: "nginx"}.SetupWithManager(mgr)).To(Succeed())

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	DeferCleanup(func() error { cancel(); return <-ended })
	Eventually(func() error { return mgr.GetWebhookServer().StartedChecker()(nil) }).Should(Succeed())
})
