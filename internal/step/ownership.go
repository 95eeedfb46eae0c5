package step

import (
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/plane"
)

// ownership returns a test of whether an object is ours to look at, change and remove. On a cluster that stays, those are the
// ones that we have made, that the subject has made by name, and that such an object owns.
func (r *recorder) ownership() func(object) bool {
	if r.scene.Plane.Has(plane.Disposable) {
		return func(object) bool { return true }
	}
	ours, made := map[types.UID]bool{}, map[[2]string]bool{}
	for _, ref := range r.objects.refs(r.objects.all()) {
		ours[ref.UID] = true
	}
	for _, request := range r.requests() {
		if request.Status == http.StatusCreated {
			made[[2]string{request.Resource, request.Target}] = true
		}
	}
	for _, c := range r.journal.read() { // an owner comes before what it owns
		if _, old := r.journal.originals[c.GetUID()]; !old && (made[[2]string{c.resource, c.ref().Target()}] ||
			slices.ContainsFunc(c.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return ours[owner.UID] })) {
			ours[c.GetUID()] = true
		}
	}
	return func(o object) bool { return ours[o.GetUID()] }
}
