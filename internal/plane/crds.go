package plane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// InstallCRDs creates the CRDs that are missing, and waits until all can be used. One that is there already is left
// as it is. On a cluster that stays, Stop removes those that were created.
func (p *Plane) InstallCRDs(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	for _, crd := range crds {
		crd = crd.DeepCopy()
		Label(crd)
		err := p.Client.Create(ctx, crd)
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("installing the CRD %s: %w", crd.Name, err)
		}
		if err == nil && !p.Has(Disposable) {
			p.undo = append(p.undo, func() error { return p.removeCRD(crd) })
		}
	}
	for _, crd := range crds {
		if err := p.AwaitCRD(ctx, crd.Name); err != nil {
			return err
		}
	}
	return nil
}

// AwaitCRD waits until a CRD's storage version is in discovery and can be watched. Its cache starts at the first request,
// and would refuse a subject's first watch.
func (p *Plane) AwaitCRD(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, p.timing.Setup())
	defer cancel()
	var crd apiextensionsv1.CustomResourceDefinition
	if err := p.Client.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
		return fmt.Errorf("reading the CRD %s: %w", name, err)
	}
	for _, version := range crd.Spec.Versions {
		if !version.Storage || !version.Served {
			continue
		}
		if c := crd.Spec.Conversion; c != nil && c.Strategy == apiextensionsv1.WebhookConverter && p.Network != nil {
			p.stored[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = version.Name
		}
		err := timing.Until(ctx, func() error {
			stream, err := p.Clientset.RESTClient().Get().AbsPath("/apis", crd.Spec.Group, version.Name, crd.Spec.Names.Plural).
				Param("watch", "true").MaxRetries(0).Stream(ctx)
			if err != nil {
				return err
			}
			_ = stream.Close()
			_, err = p.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, version.Name)
			return err
		})
		if err != nil {
			return fmt.Errorf("waiting for the CRD %s: %w", name, err)
		}
	}
	if p.Kind != Envtest {
		return nil
	}
	return timing.Until(ctx, func() error { return p.backdate(ctx, name) })
}

// Stored returns a kind in a version that can be read while the subject is down: if its webhook converts the kind, that is
// the version in which it is stored.
func (p *Plane) Stored(kind schema.GroupVersionKind) schema.GroupVersionKind {
	kind.Version = cmp.Or(p.stored[kind.GroupKind()], kind.Version)
	return kind
}

// backdate moves the time at which a CRD was established back by a minute. For two seconds after that time, the apiserver delays
// every create by two seconds, to let other apiservers catch up. An envtest plane has no others.
func (p *Plane) backdate(ctx context.Context, name string) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := p.Client.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
		return err
	}
	established := apihelpers.FindCRDCondition(&crd, apiextensionsv1.Established)
	if established == nil {
		return errors.New("it is not established")
	}
	established.LastTransitionTime.Time = established.LastTransitionTime.Add(-time.Minute)
	return p.Client.Status().Update(ctx, &crd)
}

func (p *Plane) removeCRD(crd *apiextensionsv1.CustomResourceDefinition) error {
	ctx, cancel := context.WithTimeout(context.Background(), p.timing.Setup())
	defer cancel()
	err := client.IgnoreNotFound(p.Client.Delete(ctx, crd, client.Preconditions{UID: &crd.UID}))
	if err == nil {
		err = timing.Until(ctx, func() error { return p.gone(ctx, crd) })
	}
	if err != nil {
		return fmt.Errorf("removing the CRD %s: %w", crd.Name, err)
	}
	return nil
}

// gone returns nil if the object no longer exists, even if another has its name.
func (p *Plane) gone(ctx context.Context, object client.Object) error {
	now := object.DeepCopyObject().(client.Object)
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(object), now); err != nil || now.GetUID() != object.GetUID() {
		return client.IgnoreNotFound(err)
	}
	return errors.New("it is still there")
}
