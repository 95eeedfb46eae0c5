// Package webhook defaults and validates Websites.
package webhook

import (
	"cmp"
	"context"
	"errors"
	"strings"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	examplev1 "github.com/telltale/telltale/examples/operator/api/v1"
)

// Website is the defaulting and the validating webhook for Websites.
type Website struct{ DefaultImage string }

// SetupWithManager registers both webhooks with the manager.
func (w Website) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &examplev1.Website{}).WithDefaulter(w).WithValidator(w).Complete()
}

// Default fills in the image.
func (w Website) Default(_ context.Context, site *examplev1.Website) error {
	site.Spec.Image = cmp.Or(site.Spec.Image, w.DefaultImage)
	return nil
}

// ValidateCreate refuses a blank page.
func (Website) ValidateCreate(_ context.Context, site *examplev1.Website) (admission.Warnings, error) {
	if strings.TrimSpace(site.Spec.Page) == "" {
		return nil, errors.New("spec.page must not be blank")
	}
	return nil, nil
}

// ValidateUpdate refuses a blank page too.
func (w Website) ValidateUpdate(ctx context.Context, _, site *examplev1.Website) (admission.Warnings, error) {
	return w.ValidateCreate(ctx, site)
}

// ValidateDelete allows every deletion.
func (Website) ValidateDelete(context.Context, *examplev1.Website) (admission.Warnings, error) {
	return nil, nil
}
