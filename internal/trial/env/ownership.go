package env

import (
	"cmp"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/plane"
)

// ownership returns a test of whether an object is ours to look at, change and remove. On a cluster that stays, those are the
// ones that we have made, that the subject or the command of a run step has made, and that such an object owns.
func (r *Recorder) ownership() func(Object) bool {
	if r.session.Plane.Has(plane.Disposable) {
		return func(Object) bool { return true }
	}
	ours, made := map[types.UID]bool{}, map[[2]string]bool{}
	for _, ref := range r.objects.refs(r.objects.All()) {
		ours[ref.UID] = true
	}
	for _, call := range r.servers.apiCalls() {
		if call.Status == http.StatusCreated {
			call.Creates = cmp.Or(call.Creates, call.Generated)
			made[[2]string{call.Route.Resource, apiRequest(call).Target}] = true
		}
	}
	for _, c := range r.journal.read() { // an owner comes before what it owns
		if _, old := r.journal.originals[c.GetUID()]; !old && (made[[2]string{c.Resource, c.Ref().Target()}] ||
			slices.ContainsFunc(c.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return ours[owner.UID] })) {
			ours[c.GetUID()] = true
		}
	}
	return func(o Object) bool { return ours[o.GetUID()] }
}
