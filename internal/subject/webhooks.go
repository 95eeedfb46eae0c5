package subject

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/network"
)

// Services is the route from the Services of a plane to the programs that they select.
func Services(p *plane.Plane, programs []*Program) network.Route {
	return func(ctx context.Context, host string, port int) (net.Conn, error) {
		services, err := p.Clientset.CoreV1().Services("").List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, service := range services.Items {
			for _, program := range programs {
				if target, ok := program.Container.Serves(&service, int32(port)); ok && service.Spec.ClusterIP == host && program.Process() != nil {
					return program.Process().Dial(ctx, target)
				}
			}
		}
		return nil, network.ErrNoRoute
	}
}

// WebhooksAnswer returns nil if each registered webhook answers now, with a certificate that its configuration trusts.
func WebhooksAnswer(ctx context.Context, p *plane.Plane, m *install.Manifest) error {
	var mutating admissionv1.MutatingWebhookConfigurationList
	var validating admissionv1.ValidatingWebhookConfigurationList
	err := errors.Join(p.Client.List(ctx, &mutating), p.Client.List(ctx, &validating))
	ask := func(name string, config admissionv1.WebhookClientConfig) {
		if err == nil && config.Service != nil {
			err = handshake(ctx, p, config)
			if err != nil {
				err = fmt.Errorf("the webhook %s does not answer: %w", name, err)
			}
		}
	}
	for _, c := range mutating.Items {
		for _, hook := range c.Webhooks {
			ask(hook.Name, hook.ClientConfig)
		}
	}
	for _, c := range validating.Items {
		for _, hook := range c.Webhooks {
			ask(hook.Name, hook.ClientConfig)
		}
	}
	for _, shipped := range m.CRDs {
		var crd apiextensionsv1.CustomResourceDefinition
		if err == nil && install.Conversion(shipped) != nil {
			err = p.Client.Get(ctx, client.ObjectKeyFromObject(shipped), &crd)
		}
		if c := install.Conversion(&crd); c != nil {
			ask("that converts "+crd.Name, admissionv1.WebhookClientConfig{Service: (*admissionv1.ServiceReference)(c.Service), CABundle: c.CABundle})
		}
	}
	return err
}

// handshake only completes a TLS handshake. A request would run a handler on input that no apiserver sends.
func handshake(ctx context.Context, p *plane.Plane, config admissionv1.WebhookClientConfig) error {
	ref, roots := config.Service, x509.NewCertPool()
	if !roots.AppendCertsFromPEM(config.CABundle) {
		return errors.New("nothing has filled in its caBundle")
	}
	service, err := p.Clientset.CoreV1().Services(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	conn, err := p.Network.Dial(ctx, net.JoinHostPort(service.Spec.ClusterIP, fmt.Sprint(ptr.Deref(ref.Port, install.WebhookPort))))
	if err != nil {
		return err
	}
	secure := tls.Client(conn, &tls.Config{Time: p.Clock.Now, RootCAs: roots, ServerName: ref.Name + "." + ref.Namespace + ".svc"})
	defer func() { _ = secure.Close() }()
	return secure.HandshakeContext(ctx)
}

// probeLimit is how long one look at a webhook may take. The caller looks again.
const probeLimit = 3 * time.Second
