package plane

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// AwaitWebhooks returns once the apiserver calls the webhooks that are configured now.
func (p *Plane) AwaitWebhooks(ctx context.Context) error {
	return p.eachKindInUse(ctx, func(kind string) error { return p.awaitConfigurations(ctx, kind) })
}

// RemoveWebhooks removes every webhook configuration, so that objects can be removed while nothing answers.
func (p *Plane) RemoveWebhooks(ctx context.Context) error {
	return p.eachKindInUse(ctx, func(kind string) error {
		all := &metav1.PartialObjectMetadata{}
		all.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind))
		if err := p.Client.DeleteAllOf(ctx, all); err != nil {
			return err
		}
		return p.awaitConfigurations(ctx, kind)
	})
}

const mutating, validating = "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"

func (p *Plane) eachKindInUse(ctx context.Context, do func(kind string) error) error {
	for _, kind := range []string{validating, mutating} {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind(kind + "List"))
		err := p.Client.List(ctx, list)
		if err == nil && len(list.Items) > 0 {
			err = do(kind)
		}
		if err != nil {
			return fmt.Errorf("waiting for the apiserver to take up its webhook configurations: %w", err)
		}
	}
	return nil
}

// awaitConfigurations returns once the apiserver uses the present webhook configurations of a kind. The apiserver reads them from a
// cache. So this adds a configuration that refuses a dry run which nobody else makes. Once that dry run is refused, the cache has
// all earlier configurations too.
func (p *Plane) awaitConfigurations(ctx context.Context, kind string) error {
	meta := metav1.ObjectMeta{Name: "telltale-" + rand.String(8)}
	proof := map[string]string{"telltale.dev/proof": meta.Name}
	hook := admissionv1.ValidatingWebhook{
		Name: "proof.telltale.dev", AdmissionReviewVersions: []string{"v1"}, ObjectSelector: &metav1.LabelSelector{MatchLabels: proof},
		SideEffects:  new(admissionv1.SideEffectClassNone),
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: metav1.NamespaceDefault, Name: meta.Name}}, // there is none
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"limitranges"}},
		}},
	}
	var config client.Object = &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.ValidatingWebhook{hook}}
	if kind == mutating {
		config = &admissionv1.MutatingWebhookConfiguration{ObjectMeta: meta, Webhooks: []admissionv1.MutatingWebhook{{
			Name: hook.Name, AdmissionReviewVersions: hook.AdmissionReviewVersions, ObjectSelector: hook.ObjectSelector,
			SideEffects: hook.SideEffects, ClientConfig: hook.ClientConfig, Rules: hook.Rules,
		}}}
	}
	if err := p.Client.Create(ctx, config); err != nil {
		return err
	}
	return errors.Join(timing.Until(ctx, func() error {
		trial := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: meta.Name, Labels: proof}}
		if WebhookFailed(p.Client.Create(ctx, trial, client.DryRunAll)) {
			return nil
		}
		return errors.New("a new one is not called yet")
	}), p.Client.Delete(ctx, config))
}

// WebhookFailed reports whether a request may have failed because a webhook could not be called. The apiserver says that only
// in the words of a 500.
func WebhookFailed(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code == http.StatusInternalServerError
}
