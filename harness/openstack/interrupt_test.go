package openstack_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/harness/openstack"
)

func TestInterruptCallsBackAndDropsTheReply(t *testing.T) {
	g := NewWithT(t)
	server, err := openstack.Start(openstack.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer server.Close()
	g.Expect(server.Inject(openstack.Fault{Effect: openstack.Interrupt(nil)})).Error().To(HaveOccurred())

	called := make(chan struct{})
	g.Expect(server.Inject(openstack.Fault{Times: 1, Effect: openstack.Interrupt(func() { close(called) })})).Error().NotTo(HaveOccurred())
	_, err = server.Client().Get(server.AuthURL()) //nolint:bodyclose // there is no reply
	g.Expect(err).To(HaveOccurred())
	g.Expect(called).To(BeClosed())
	g.Expect(server.Calls()).To(ConsistOf(And(HaveField("Status", 200), HaveField("Dropped", true))))
}
