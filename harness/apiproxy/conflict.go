package apiproxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// competingManager is the field manager that a competing write adds to an object.
const competingManager = "telltale-competitor"

// Conflict has another user write the object just before a call does. The call then goes to the apiserver, which answers 409, or 422 to a
// JSON Patch with a test. It hits only a write that names the object's present resource version, since no other would lose.
//
// The competing write is made with the config other, which must not lead through the proxy. It adds an entry to the object's managed
// fields and changes nothing else, so watches deliver a newer version with the same content.
func Conflict(other *rest.Config) Effect {
	if other == nil {
		return Effect{err: errors.New("a conflict needs the config of the user who makes the competing write")}
	}
	client, err := metadata.NewForConfig(other)
	if err != nil {
		return Effect{err: fmt.Errorf("the config for the competing write: %w", err)}
	}
	return Effect{competitor: &competitor{client}}
}

// competitor is the other user of a Conflict.
type competitor struct{ client metadata.Interface }

func (c *competitor) objects(a *arrival) metadata.ResourceInterface {
	objects := c.client.Resource(schema.GroupVersionResource{Group: a.info.APIGroup, Version: a.info.APIVersion, Resource: a.info.Resource})
	if a.info.APIGroup == "" && a.info.Resource == "namespaces" { // the apiserver's parser takes a namespace to be in itself
		return objects
	}
	return objects.Namespace(a.Namespace)
}

// canBeat reports whether a write would succeed as things are, and would fail after a competing one.
func (c *competitor) canBeat(ctx context.Context, a *arrival) bool {
	if a.Version == "" || a.Name == "" || a.DryRun {
		return false
	}
	object, err := c.objects(a).Get(ctx, a.Name, metav1.GetOptions{})
	if err != nil {
		return false
	}
	a.managedFields = object.ManagedFields
	return object.ResourceVersion == a.Version
}

// beat makes the competing write, and reports whether the object now has a newer version. A webhook may refuse it.
//
// A label or an annotation would stay in the end state, could be copied to other objects, and would raise a Deployment's generation.
func (c *competitor) beat(ctx context.Context, a *arrival) bool {
	// The apiserver drops a write that changes only an entry's time, so the claimed field differs each time.
	claimed := fmt.Sprintf(`{"f:metadata":{"f:annotations":{"f:telltale/after-%s":{}}}}`, a.Version)
	entry := metav1.ManagedFieldsEntry{
		Manager: competingManager, Operation: metav1.ManagedFieldsOperationUpdate, Time: new(metav1.Now()),
		APIVersion: schema.GroupVersion{Group: a.info.APIGroup, Version: a.info.APIVersion}.String(),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(claimed),
	}
	patch, _ := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: a.Version, ManagedFields: append(a.managedFields, entry)},
	})
	object, err := c.objects(a).Patch(ctx, a.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: competingManager})
	return apierrors.IsConflict(err) || err == nil && object.ResourceVersion != a.Version
}
