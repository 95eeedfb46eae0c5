package env

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/nodes"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
	"github.com/telltale/telltale/internal/timing"
)

// Objects are a workload's, in one trial.
type Objects struct {
	// Given are there beforehand, and Applied are for the subject to act on. Remade take their place in the phase Remake.
	Given, Applied, Remade []Object
	// Copies are those of the applied objects in another namespace.
	Copies []Object
	// Done is the workload's condition.
	Done *workload.Condition
	// Admitted is set once the subject's webhooks have answered.
	Admitted bool
	// Scheduler is nil if there is no node, or the cluster has its own.
	Scheduler *nodes.Scheduler

	session   *stage.Session
	variables workload.Variables
	addresses nodes.Range
	created   map[*unstructured.Unstructured]bool
	// files has each object as its last file has it, by its ID.
	files map[string]*unstructured.Unstructured
	// absent is a given object that is missing, and late one that came after the subject's start, in place of being there before.
	absent, late Object
	// undeleted is how many of the applied objects are still to be deleted.
	undeleted int
}

// Object is an object with its resource, as a call names that.
type Object struct {
	*unstructured.Unstructured
	Resource string
}

// Ref names the object.
func (o Object) Ref() record.Ref {
	return record.Ref{Resource: o.Resource, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID()}
}

// id is the same for all versions and incarnations of an object.
func (o Object) id() string { return install.ID(o.Unstructured) }

// giveObjects makes all objects that are there before the subject starts.
func giveObjects(ctx context.Context, s *stage.Session, setup Setup, servers *Servers) (*Objects, error) {
	o, err := readObjects(ctx, s, setup.Workload, servers.Variables)
	if err != nil {
		return nil, err
	}
	if setup.Withheld != "" {
		o.absent, err = o.FindGiven(setup.Withheld)
		if err != nil {
			return nil, err
		}
	}
	if err := o.standInForNodes(ctx, setup.Workload, servers.cluster.Forward); err != nil {
		return nil, err
	}
	for _, given := range o.Given {
		if given.Resource == "namespaces" && s.Plane.Has(plane.Controllers) {
			if err := awaitNamespaceGone(ctx, s, given); err != nil {
				return nil, err
			}
		}
		if o.early(given) && given != o.absent {
			if err := o.create(ctx, given); err != nil {
				return nil, fmt.Errorf("creating %s: %w", given.GetName(), err)
			}
		}
	}
	if err := createDefaultAccounts(ctx, s, o.All()); err != nil {
		return nil, err
	}
	if err := awaitPods(ctx, s, setup.Workload, o.Given); err != nil {
		return nil, err
	}
	return o, deploy(ctx, s, o.Given)
}

// readObjects fills in the workload's objects, and adds those that the subject's manifest gives.
func readObjects(ctx context.Context, s *stage.Session, w *workload.File, variables workload.Variables) (*Objects, error) {
	o := &Objects{session: s, variables: variables, undeleted: len(w.Apply), created: map[*unstructured.Unstructured]bool{}}
	var doneErr, givenErr, appliedErr error
	o.Done, doneErr = workload.Compile(cmp.Or(w.Done, "false"))
	o.Given, givenErr = o.Fill(w.Given)
	o.Applied, appliedErr = o.Fill(w.Apply)
	_, err := o.Fill(w.UpdatedObjects()) // which notes their secrets
	if err := cmp.Or(doneErr, givenErr, appliedErr, err); err != nil {
		return nil, err
	}
	if m := s.Subject.File.Manifest; m != nil {
		shipped, err := o.Fill(unreplaced(m.Custom, o.All()))
		if err != nil {
			return nil, err
		}
		o.Given, err = createNamespaces(ctx, s, append(shipped, o.Given...), o.Applied)
		if err != nil {
			return nil, err
		}
	}
	for _, applied := range o.Applied {
		o.annotate(applied)
		if err := s.Show(applied.Unstructured); err != nil {
			return nil, err
		}
	}
	o.files = map[string]*unstructured.Unstructured{}
	for _, one := range o.All() {
		o.files[one.id()] = one.DeepCopy()
	}
	return o, nil
}

// annotate gives an applied object the annotations that the subject file asks for.
func (o *Objects) annotate(applied Object) {
	if annotations := maps.Clone(o.session.Subject.File.ObjectAnnotations); len(annotations) > 0 {
		maps.Copy(annotations, applied.GetAnnotations())
		applied.SetAnnotations(annotations)
	}
}

// early reports whether a given object is made before the subject starts. Those of its own kinds wait for its webhooks.
func (o *Objects) early(given Object) bool {
	m := o.session.Subject.File.Manifest
	return m == nil || m.CRD(given.GroupVersionKind().GroupKind()) == nil
}

// fromFile returns an object as its last file has it.
func (o *Objects) fromFile(old Object) Object {
	return Object{o.files[old.id()].DeepCopy(), old.Resource}
}

// Fill returns objects as they are to be created in this trial.
func (o *Objects) Fill(templates []*unstructured.Unstructured) ([]Object, error) {
	return Fill(o.session, templates, o.variables)
}

// Fill returns objects with their variables replaced and their namespaces set, and notes the secrets in them.
func Fill(s *stage.Session, templates []*unstructured.Unstructured, variables workload.Variables) (filled []Object, err error) {
	for _, template := range templates {
		o, _, err := variables.Fill(template)
		if err != nil {
			return nil, fmt.Errorf("filling in %s: %w", o.GetName(), err)
		}
		kind := o.GroupVersionKind()
		mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		if err != nil {
			return nil, fmt.Errorf("looking up the kind of %s, whose CRD the subject file must list: %w", o.GetName(), err)
		}
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			o.SetNamespace("")
		} else if o.GetNamespace() == "" {
			o.SetNamespace(metav1.NamespaceDefault)
		}
		s.Secrets.Learn(o)
		filled = append(filled, Object{o, mapping.Resource.GroupResource().String()})
	}
	return filled, nil
}

// awaitSetUp waits for one of our own steps, in real time: until done returns nil, or as an error after Timing.Setup.
func awaitSetUp(ctx context.Context, s *stage.Session, what string, done func() error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Timing.Setup())
	defer cancel()
	if err := timing.Until(ctx, done); err != nil {
		return fmt.Errorf("waiting for %s: %w", what, err)
	}
	return nil
}

func awaitNamespaceGone(ctx context.Context, s *stage.Session, namespace Object) error {
	return awaitSetUp(ctx, s, "an earlier trial's namespace to go", func() error {
		var old corev1.Namespace
		if err := s.Client.Get(ctx, client.ObjectKeyFromObject(namespace), &old); err != nil || old.DeletionTimestamp == nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("it is still terminating")
	})
}

// create creates an object, with the status that its file has.
func (o *Objects) create(ctx context.Context, given Object) error {
	c := o.session.Client
	if given.Resource == "nodes" && o.session.Plane.Kind == plane.Envtest {
		nodes.SetDefaults(given.Unstructured, o.addresses, o.session.Plane.Version)
	}
	status, _ := given.Object["status"].(map[string]any)
	err := c.Create(ctx, given.Unstructured)
	o.created[given.Unstructured] = err == nil
	if err != nil || len(status) == 0 {
		return err
	}
	given.Object["status"] = status
	// Without the subresource, the create has stored it. After a conflict, a controller is keeping it.
	if err := c.Status().Update(ctx, given.Unstructured); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("writing its status: %w", err)
	}
	return nil
}

// All returns the given and the applied objects.
func (o *Objects) All() []Object { return slices.Concat(o.Given, o.Applied, o.Remade) }

// Current returns the last of the trial's objects that has the kind and the name of one. If there is none, it returns that one.
func (o *Objects) Current(like Object) (_ Object, known bool) {
	for _, ours := range slices.Backward(o.All()) {
		if like.Unstructured != nil && ours.id() == like.id() {
			return ours, true
		}
	}
	return like, false
}

// CurrentApplied returns the applied objects that have been created, each as it was last made.
func (o *Objects) CurrentApplied() (objects []Object) {
	for _, first := range o.Applied {
		if current, _ := o.Current(first); current.GetUID() != "" {
			objects = append(objects, current)
		}
	}
	return objects
}

// refs names those of the objects that have been created.
func (o *Objects) refs(objects []Object) (all []record.Ref) {
	for _, one := range objects {
		if o.created[one.Unstructured] {
			all = append(all, one.Ref())
		}
	}
	return all
}

// givenAs returns a given object as it was created. The subject may have changed one that came after its start before any watch saw it.
func (o *Objects) givenAs(uid types.UID) (_ Object, isGiven bool) {
	if i := slices.IndexFunc(o.Given, func(given Object) bool { return given.GetUID() == uid }); i >= 0 {
		return o.Given[i], true
	}
	return Object{}, false
}
