package install

import (
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/telltale/telltale/internal/input/manifest"
)

// WebhookPort is the port of a webhook's Service, unless it names another.
const WebhookPort = 443

// Webhooks is what both kinds of webhook configuration have in common.
type Webhooks struct {
	metav1.ObjectMeta `json:"metadata"`
	Webhooks          []admissionv1.ValidatingWebhook `json:"webhooks"`
}

// Serves reports whether a Service's port leads to this container, and returns the container's port.
func (c Container) Serves(service *corev1.Service, port int32) (target int, ok bool) {
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port })
	if i < 0 || service.Namespace != c.Pod.Namespace || len(service.Spec.Selector) == 0 || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(c.Pod.Labels)) {
		return 0, false
	}
	wanted := service.Spec.Ports[i].TargetPort
	if wanted.Type == intstr.Int && wanted.IntVal == 0 {
		wanted.IntVal = port
	}
	for _, holder := range c.Pod.Spec.Containers {
		for _, p := range holder.Ports {
			if wanted.Type == intstr.String && p.Name == wanted.StrVal || p.ContainerPort == wanted.IntVal {
				return int(p.ContainerPort), holder.Name == c.Name
			}
		}
	}
	return int(wanted.IntVal), wanted.Type == intstr.Int // a container need not declare its ports
}

// Ports are those that the containers declare, or that the manifest's Services lead to.
func (m *Manifest) Ports() (ports []int) {
	services, _ := manifest.OfKind[corev1.Service](m.Lasting, "Service") // Choose has read them
	for _, c := range m.Containers {
		for _, p := range c.Ports {
			ports = append(ports, int(p.ContainerPort))
		}
		for _, service := range services {
			for _, p := range service.Spec.Ports {
				if target, ok := c.Serves(service, p.Port); ok {
					ports = append(ports, target)
				}
			}
		}
	}
	return ports
}

// dropUnserved drops the webhooks that no running container serves. They would refuse every request, or call an outside host.
func (m *Manifest) dropUnserved() error {
	services, err := manifest.OfKind[corev1.Service](m.Lasting, "Service")
	if err != nil {
		return err
	}
	find := func(namespace, name string) int {
		return slices.IndexFunc(services, func(s *corev1.Service) bool { return s.Namespace == namespace && s.Name == name })
	}
	serving := false
	served := func(holder metav1.Object, namespace, name string, port *int32) bool {
		i := find(namespace, name)
		if i < 0 {
			return false
		}
		for _, c := range m.Containers {
			if _, ok := c.Serves(services[i], ptr.Deref(port, WebhookPort)); ok {
				m.requestCertificate(c, name+"."+namespace+".svc", holder)
				serving = true
				return true
			}
		}
		return false
	}
	const why = ", whose address leads to none of the programs"
	for _, o := range m.Webhooks {
		config, err := manifest.As[Webhooks](o)
		if err != nil {
			return err
		}
		hooks, _, _ := unstructured.NestedSlice(o.Object, "webhooks")
		for i, hook := range slices.Backward(config.Webhooks) {
			if s := hook.ClientConfig.Service; s == nil || !served(o, s.Namespace, s.Name, s.Port) {
				hooks, m.LeftOut = slices.Delete(hooks, i, i+1), append(m.LeftOut, "the webhook "+hook.Name+why)
			}
		}
		o.Object["webhooks"] = hooks
	}
	// CRDs that are shipped apart from a chart cannot know its Service. They have a placeholder, which the operator replaces.
	replaces := serving && m.editsCRDs()
	for _, crd := range m.CRDs {
		switch config := Conversion(crd); {
		case len(crd.Spec.Versions) == 1:
			crd.Spec.Conversion = nil // it would never be called, so nothing need answer
		case config == nil:
		case config.Service != nil && served(crd, config.Service.Namespace, config.Service.Name, config.Service.Port):
		case config.Service != nil && replaces && find(config.Service.Namespace, config.Service.Name) < 0:
		default:
			crd.Spec.Conversion, m.LeftOut = nil, append(m.LeftOut, fmt.Sprint("the conversion of ", crd.Name, why))
		}
	}
	return nil
}

// Conversion returns where a CRD's conversion webhook is, or nil.
func Conversion(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.WebhookClientConfig {
	if c := crd.Spec.Conversion; c != nil && c.Webhook != nil {
		return c.Webhook.ClientConfig
	}
	return nil
}
