package nodemaintenance

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/onsi/gomega/types"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/timing"
)

// admissionPoll is the pause between requests that a webhook is to answer.
const admissionPoll = 50 * time.Millisecond

// answer is what the apiserver said to a write.
type answer struct{ err error }

func (a answer) String() string {
	if a.err == nil {
		return "it was admitted"
	}
	return a.err.Error()
}

func beAdmitted(what string) types.GomegaMatcher {
	return match.That(what+" is admitted", func(a answer) (bool, string) { return a.err == nil, a.String() })
}

func beRefused(what string) types.GomegaMatcher {
	return match.That("the webhook refuses "+what, func(a answer) (bool, string) { return isRefusal(a.err), a.String() })
}

// admission repeats each request, as a dry run, until the answer is right: the apiserver learns of a webhook, and a
// webhook of a node or a maintenance, through a cache.
var admission = conformance.Requirement{
	Name: "admission", Level: conformance.Core,
	Sentence: "the webhook refuses a node that does not exist, a second maintenance of a node, and a change of node, and admits the rest",
	Why:      "A refusal reaches the person at the moment of the mistake.",
	Undeclared: func(file *subjectfile.File) string {
		if file.Webhook == nil {
			return "webhook"
		}
		return ""
	},
	Run: inScene(func(s scene) {
		eventually := func(request func() error) conformance.Wait {
			return s.Eventually(func() answer { return answer{request()} }).WithPolling(admissionPoll)
		}
		scope := map[string]string{"telltale.dev/admission": s.Name("scope")}
		create := func(ctx context.Context, node string) error {
			object := s.newMaintenance(node)
			object.SetLabels(maps.Clone(scope))
			return s.Client.Create(ctx, object, client.DryRunAll)
		}
		missing := s.Name("node")
		if s.Subject.Own() {
			s.registerWebhook(scope, func(ctx context.Context) error { return create(ctx, missing) })
		}
		n, other := s.bareNode(), s.bareNode()

		eventually(func() error { return create(s.Ctx, missing) }).Should(beRefused("a maintenance of a node that does not exist"))
		m := s.prepare(n.Name())
		m.object.SetLabels(maps.Clone(scope))
		eventually(func() error { return s.Client.Create(s.Ctx, m.object) }).Should(beAdmitted("a maintenance of a node that exists"))
		eventually(func() error { return create(s.Ctx, n.Name()) }).Should(beRefused("a second maintenance of one node"))
		eventually(func() error { return create(s.Ctx, other.Name()) }).Should(beAdmitted("a maintenance of another node"))

		change := func(field, value string) func() error {
			return func() error { return m.patch(fmt.Sprintf(`{"spec":{%q:%q}}`, field, value), client.DryRunAll) }
		}
		eventually(change("nodeName", other.Name())).Should(beRefused("a change of spec.nodeName"))
		eventually(change("reason", "another reason")).Should(beAdmitted("a change of spec.reason"))
	}),
}

// registerWebhook puts the subject's webhook in front of the maintenances with the given labels. probe is a dry run that
// succeeds only without it.
func (s scene) registerWebhook(labels map[string]string, probe func(context.Context) error) {
	if !s.Plane.Has(plane.Loopback) {
		s.Skip(fmt.Sprintf("this needs %s, where the subject's webhook listens, which the plane %q does not have", plane.Loopback, s.Plane.Kind))
	}
	config := s.webhookConfig(s.Subject.WebhookURL, s.Subject.CA, admissionv1.Rule{
		APIGroups: []string{kind.Group}, APIVersions: []string{kind.Version}, Resources: []string{"nodemaintenances"},
	})
	config.Webhooks[0].ObjectSelector = &metav1.LabelSelector{MatchLabels: labels}
	s.Create(config)
	// With the subject stopped, the webhook would stand in the way of removing our maintenance.
	s.Defer(func(ctx context.Context) error {
		if err := s.Client.Delete(ctx, config); err != nil {
			return err
		}
		return timing.Until(ctx, func() error { return probe(ctx) })
	})
}

// webhookConfig describes a validating webhook for creates and updates.
func (s scene) webhookConfig(url string, ca []byte, rule admissionv1.Rule) *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name("webhook")},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name:                    "node-maintenance.telltale.dev",
			ClientConfig:            admissionv1.WebhookClientConfig{URL: &url, CABundle: ca},
			Rules:                   []admissionv1.RuleWithOperations{{Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}, Rule: rule}},
			FailurePolicy:           new(admissionv1.Fail),
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
}
