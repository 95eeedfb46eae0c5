package subject

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const httpsPort = 443

// apiPort is the port at which an isolated program finds the API proxy. It is that of the Service kubernetes, unless the manifest's
// programs serve on it themselves, or pods do.
func (p *Program) apiPort() int {
	if m := p.File.Manifest; m != nil && slices.Contains(m.Ports(), httpsPort) || p.Cluster != nil && slices.Contains(p.Cluster.Ports(), httpsPort) {
		return portOf(p.Config.Host)
	}
	return httpsPort
}

// serviceVariables returns the variables that a kubelet sets for the apiserver, and for the Services in the pod's namespace.
func (p *Program) serviceVariables(ctx context.Context) (map[string]string, error) {
	env := map[string]string{}
	if p.Container != nil && ptr.Deref(p.Container.Pod.Spec.EnableServiceLinks, true) {
		services, err := p.Plane.Clientset.CoreV1().Services(p.Namespace()).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing the Services of its namespace: %w", err)
		}
		for _, s := range services.Items {
			if s.Name != "kubernetes" && net.ParseIP(s.Spec.ClusterIP) != nil && len(s.Spec.Ports) > 0 {
				addServiceVariables(env, s.Name, s.Spec.ClusterIP, s.Spec.Ports...)
			}
		}
	}
	addServiceVariables(env, "kubernetes", "127.0.0.1", corev1.ServicePort{Name: "https", Protocol: corev1.ProtocolTCP, Port: int32(p.apiPort())})
	return env, nil
}

func addServiceVariables(env map[string]string, service, ip string, ports ...corev1.ServicePort) {
	set := func(suffix, value string) { env[strings.ToUpper(strings.ReplaceAll(service+suffix, "-", "_"))] = value }
	set("_SERVICE_HOST", ip)
	for i, port := range ports {
		number, protocol := fmt.Sprint(port.Port), strings.ToLower(string(port.Protocol))
		url, link := protocol+"://"+net.JoinHostPort(ip, number), "_PORT_"+number+"_"+protocol
		if i == 0 {
			set("_SERVICE_PORT", number)
			set("_PORT", url)
		}
		if port.Name != "" {
			set("_SERVICE_PORT_"+port.Name, number)
		}
		set(link, url)
		set(link+"_PROTO", protocol)
		set(link+"_PORT", number)
		set(link+"_ADDR", ip)
	}
}
