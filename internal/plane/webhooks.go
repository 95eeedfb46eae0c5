package plane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/telltale/telltale/internal/process/ports"
)

// installWebhooks has envtest point the webhooks, and the CRDs that convert, at a server that the caller is to start.
func (p *Plane) installWebhooks(ctx context.Context, o Options, dir string) error {
	w := *o.Webhooks
	w.MutatingWebhooks, w.ValidatingWebhooks = copies(w.MutatingWebhooks), copies(w.ValidatingWebhooks)
	w.LocalServingHost = cmp.Or(w.LocalServingHost, "127.0.0.1")
	if w.LocalServingPort == 0 {
		free, release, err := ports.Reserve(1)
		if err != nil {
			return err
		}
		p.undo = append(p.undo, func() error { release(); return nil })
		w.LocalServingPort = free[0]
	}
	// The certificate goes among the plane's files, which are removed even after a kill.
	w.LocalServingCertDir = ""
	certs, err := filepath.Join(dir, "webhook-certs"), w.PrepWithoutInstalling()
	if err == nil {
		err = os.CopyFS(certs, os.DirFS(w.LocalServingCertDir))
	}
	err = errors.Join(err, w.Cleanup())
	if err != nil {
		return fmt.Errorf("preparing the webhooks: %w", err)
	}
	w.LocalServingCertDir, w.MaxTime = certs, cmp.Or(w.MaxTime, p.timing.Setup())
	p.Webhooks = w
	if _, err := envtest.InstallCRDs(p.Config, envtest.CRDInstallOptions{CRDs: copies(o.CRDs), Scheme: o.Scheme, WebhookOptions: w, MaxTime: w.MaxTime}); err != nil {
		return err
	} else if err := p.InstallCRDs(ctx, o.CRDs); err != nil { // before a webhook that is not served yet can stand in the way
		return err
	} else if err := w.Install(p.Config); err != nil {
		return fmt.Errorf("installing the webhooks: %w", err)
	}
	return p.AwaitWebhooks(ctx)
}

func copies[T interface{ DeepCopy() T }](originals []T) (all []T) {
	for _, original := range originals {
		all = append(all, original.DeepCopy())
	}
	return all
}
