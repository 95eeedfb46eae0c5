package step

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/spec"
)

// objects are a workload's, in one trial.
type objects struct {
	scene          *spec.Scene
	given, applied []object
	// remade are the applied ones of the phase Remake.
	remade []object
	done   *workload.Condition
	// updates are those still to be made.
	updates []update
	created map[*unstructured.Unstructured]bool
	// files has each object as its last file has it, by its ID.
	files map[string]*unstructured.Unstructured
	// absent is a given object that is missing, and late one that came after the subject's start, in place of being there before.
	absent, late object
	// admitted is set once the subject's webhooks have answered.
	admitted bool
	// left is how many of the applied objects are still to be deleted.
	left int
}

// update is a change to one of them: what differs between its two files.
type update struct{ from, to *unstructured.Unstructured }

// object is an object with its resource, as a call names that.
type object struct {
	*unstructured.Unstructured
	resource string
}

func (o object) ref() record.Ref {
	return record.Ref{Resource: o.resource, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID()}
}

// giveObjects makes all that is there before the subject starts.
func giveObjects(s *spec.Scene, recipe Recipe, variables workload.Variables) *objects {
	w := recipe.Workload
	done, err := workload.Compile(cmp.Or(w.Done, "false"))
	s.Must(err, "compiling the workload's condition")
	o := &objects{scene: s, done: done, given: fill(s, w.Given, variables), applied: fill(s, w.Apply, variables), left: len(w.Apply)}
	o.created = map[*unstructured.Unstructured]bool{}
	for _, to := range fill(s, w.Update, variables) {
		for _, from := range slices.Concat(o.given, o.applied) {
			if install.ID(from.Unstructured) == install.ID(to.Unstructured) {
				o.updates = append(o.updates, update{from.DeepCopy(), to.Unstructured})
			}
		}
	}
	m := s.Subject.File.Manifest
	if m != nil {
		o.given = append(fill(s, unreplaced(m.Custom, slices.Concat(o.given, o.applied)), variables), o.given...)
		o.given = lastingNamespaces(s, o.given, o.applied)
	}
	for _, applied := range o.applied {
		annotate(s, applied)
		s.Show(applied.Unstructured)
	}
	o.files = map[string]*unstructured.Unstructured{}
	for _, one := range slices.Concat(o.given, o.applied) {
		o.files[install.ID(one.Unstructured)] = one.DeepCopy()
	}
	if t := recipe.Trial; t.Fault == record.Missing && t.Phase == record.Create {
		o.absent = o.find(t.Object)
	}
	awaitPods := standInForNodes(s, w, o.given)
	for _, given := range o.given {
		if given.resource == "namespaces" && s.Plane.Has(plane.Controllers) {
			awaitNamespaceGone(s, given)
		}
		if o.early(given) && given != o.absent {
			s.Must(o.give(given), "creating "+given.GetName())
		}
	}
	if awaitPods(); m != nil {
		deploy(s, m, o.given)
	}
	return o
}

// annotate gives an applied object the annotations that the subject file asks for.
func annotate(s *spec.Scene, applied object) {
	if annotations := maps.Clone(s.Subject.File.ObjectAnnotations); len(annotations) > 0 {
		maps.Copy(annotations, applied.GetAnnotations())
		applied.SetAnnotations(annotations)
	}
}

// early reports whether a given object is made before the subject starts. Those of its own kinds wait for its webhooks.
func (o *objects) early(given object) bool {
	m := o.scene.Subject.File.Manifest
	return m == nil || m.CRD(given.GroupVersionKind().GroupKind()) == nil
}

// anew returns an object as its last file has it.
func (o *objects) anew(old object) object {
	return object{o.files[install.ID(old.Unstructured)].DeepCopy(), old.resource}
}

// fill returns the objects as they are to be created, and notes the secrets in them.
func fill(s *spec.Scene, templates []*unstructured.Unstructured, variables workload.Variables) (filled []object) {
	for _, template := range templates {
		o, _, err := variables.Fill(template)
		s.Must(err, "filling in "+o.GetName())
		kind := o.GroupVersionKind()
		mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		s.Must(err, fmt.Sprintf("looking up the kind of %s, whose CRD the subject file must list", o.GetName()))
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			o.SetNamespace("")
		} else if o.GetNamespace() == "" {
			o.SetNamespace(metav1.NamespaceDefault)
		}
		s.Secrets.Learn(o)
		filled = append(filled, object{o, mapping.Resource.GroupResource().String()})
	}
	return filled
}

func awaitNamespaceGone(s *spec.Scene, namespace object) {
	s.Await("an earlier trial's namespace to go", func() error {
		var old corev1.Namespace
		if err := s.Client.Get(s.Ctx, client.ObjectKeyFromObject(namespace), &old); err != nil || old.DeletionTimestamp == nil {
			return client.IgnoreNotFound(err)
		}
		return errors.New("it is still terminating")
	})
}

// give creates an object, with the status that its file has.
func (o *objects) give(given object) error {
	s := o.scene
	status, _ := given.Object["status"].(map[string]any)
	err := s.Client.Create(s.Ctx, given.Unstructured)
	if o.created[given.Unstructured] = err == nil; err != nil || len(status) == 0 {
		return err
	}
	given.Object["status"] = status
	// Without the subresource, the create has stored it. After a conflict, a controller is keeping it.
	if err := s.Client.Status().Update(s.Ctx, given.Unstructured); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		s.Must(err, "writing the status of "+given.GetName())
	}
	return nil
}

// all returns the given and the applied objects.
func (o *objects) all() []object { return slices.Concat(o.given, o.applied, o.remade) }

// refs names those of the objects that have been created.
func (o *objects) refs(objects []object) (all []record.Ref) {
	for _, one := range objects {
		if o.created[one.Unstructured] {
			all = append(all, one.ref())
		}
	}
	return all
}
