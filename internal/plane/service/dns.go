package service

import (
	"context"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxAnswers is how many addresses surely fit into a reply over UDP.
const maxAnswers = 12

// ServeDNS answers queries for the names of Services and pods until conn is closed. No other name exists.
func (c *Cluster) ServeDNS(ctx context.Context, conn net.PacketConn) {
	buffer := make([]byte, 4096)
	for n, from, err := conn.ReadFrom(buffer); err == nil; n, from, err = conn.ReadFrom(buffer) {
		var query dnsmessage.Message
		if query.Unpack(buffer[:n]) != nil || len(query.Questions) != 1 {
			continue
		}
		if reply, err := c.answer(ctx, query).Pack(); err == nil {
			_, _ = conn.WriteTo(reply, from) // a client that has gone needs no answer
		}
	}
}

func (c *Cluster) answer(ctx context.Context, query dnsmessage.Message) *dnsmessage.Message {
	question := query.Questions[0]
	reply := &dnsmessage.Message{Questions: query.Questions, Header: dnsmessage.Header{
		ID: query.ID, Response: true, Authoritative: true, RecursionDesired: query.RecursionDesired, RecursionAvailable: true,
	}}
	addresses, err := c.resolve(ctx, strings.ToLower(question.Name.String()))
	switch {
	case err != nil:
		reply.RCode = dnsmessage.RCodeServerFailure
	case len(addresses) == 0:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		for _, address := range addresses[:min(len(addresses), maxAnswers)] {
			header := dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}
			reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: address.As4()}})
		}
	}
	return reply
}

// resolve returns the addresses of SERVICE.NAMESPACE.svc, HOSTNAME.SERVICE.NAMESPACE.svc or 1-2-3-4.NAMESPACE.pod in cluster.local.
func (c *Cluster) resolve(ctx context.Context, name string) (addresses []netip.Addr, err error) {
	add := func(text string) {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
			addresses = append(addresses, address)
		}
	}
	name, inCluster := strings.CutSuffix(name, ".cluster.local.")
	parts, hostname := strings.Split(name, "."), ""
	if len(parts) == 4 {
		hostname, parts = parts[0], parts[1:]
	}
	if inCluster && len(parts) == 3 && parts[2] == "pod" && hostname == "" {
		add(strings.ReplaceAll(parts[0], "-", "."))
	}
	if !inCluster || len(parts) != 3 || parts[2] != "svc" {
		return addresses, nil
	}
	service, err := c.Plane.Clientset.CoreV1().Services(parts[1]).Get(ctx, parts[0], metav1.GetOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if hostname == "" && service.Spec.ClusterIP != corev1.ClusterIPNone {
		add(service.Spec.ClusterIP)
		return addresses, nil
	}
	pods, err := c.Plane.Clientset.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		named := pod.Spec.Hostname == hostname && pod.Spec.Subdomain == service.Name || strings.ReplaceAll(pod.Status.PodIP, ".", "-") == hostname
		if isEndpoint(&pod, service) && (hostname == "" || named) {
			add(pod.Status.PodIP)
		}
	}
	return addresses, nil
}
