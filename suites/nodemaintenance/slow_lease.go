package nodemaintenance

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	hook "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/telltale/telltale/internal/plane/servingcert"
)

// leaseDelay is not scaled: its point is to be longer than the whole seconds in which lastUpdate is stamped.
const leaseDelay = 1100 * time.Millisecond

// slowLeaseUpdates makes every update of the node's lease take leaseDelay, through a webhook that admits everything.
func (n *node) slowLeaseUpdates() {
	s := n.scene
	s.needLeaseNamespace()
	lifted, lift := context.WithCancel(context.Background())
	var consulted atomic.Bool
	handler, err := hook.StandaloneWebhook(&hook.Webhook{Handler: hook.HandlerFunc(func(_ context.Context, request hook.Request) hook.Response {
		consulted.Store(true)
		if request.Operation == admissionv1.Update {
			select {
			case <-time.After(leaseDelay):
			case <-lifted.Done():
			}
		}
		return hook.Allowed("")
	})}, hook.StandaloneOptions{Logger: logr.Discard()})
	server := httptest.NewUnstartedServer(handler)
	s.Defer(func(context.Context) error {
		lift()
		server.Close()
		return nil
	})
	s.Must(err, "making a webhook")
	cert, err := servingcert.New()
	s.Must(err, "making a certificate")
	server.TLS = cert.Server()
	server.StartTLS()

	config := s.webhookConfig(server.URL, cert.CA, registrationv1.Rule{
		APIGroups: []string{coordinationv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"leases"},
	})
	config.Webhooks[0].FailurePolicy = new(registrationv1.Ignore)
	config.Webhooks[0].MatchConditions = []registrationv1.MatchCondition{
		{Name: "this-lease", Expression: fmt.Sprintf("request.name == %q", n.emptyLease().Name)},
	}
	s.Create(config)
	s.Await("the apiserver to consult the webhook that slows the lease", func() error {
		if err := s.Client.Create(s.Ctx, n.emptyLease(), client.DryRunAll); err != nil || consulted.Load() {
			return err
		}
		return errors.New("it has not yet")
	})
	s.Logf("each update of the lease of node %s takes %s", n.Name(), leaseDelay)
}
