package env

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/apiproxy"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/stage"
)

// maxOwners is how long a chain of owners the guard follows.
const maxOwners = 8

// guard keeps a subject on an existing cluster from changing or deleting other people's objects. Ours are those that telltale
// has labelled, those that the subject has created, and all that these own.
type guard struct {
	session *stage.Session

	mu sync.Mutex
	// created has the resource and the name of each object that the subject has asked to create, and that was not there.
	created map[string]bool
	// generating has the resource and the namespace of each create with a generated name, with the objects that were there before.
	generating map[string]map[types.UID]bool
	refused    error
}

func newGuard(session *stage.Session) *guard {
	return &guard{session: session, created: map[string]bool{}, generating: map[string]map[types.UID]bool{}}
}

// protect has a proxy refuse the calls that would change other people's objects.
func (g *guard) protect(p *apiproxy.Proxy) error {
	_, err := p.Inject(apiproxy.Fault{Effect: apiproxy.Refuse(http.StatusForbidden), Only: g.refuses})
	return err
}

// err says what the guard has refused first, if anything.
func (g *guard) err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refused
}

func (g *guard) refuses(call apiproxy.Call) bool {
	request := apiRequest(call)
	if !request.OnResource() || !request.Call.Writes() && !request.Connects() {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.check(call, request)
	if err != nil && g.session.Ctx.Err() == nil {
		g.refused = cmp.Or(g.refused, fmt.Errorf("the call %s %s was refused: %w", request.Call, request.Target, err))
	}
	return err != nil
}

func (g *guard) check(call apiproxy.Call, request record.Request) error {
	kind, err := g.session.Client.RESTMapper().KindFor(schema.ParseGroupResource(request.Base()).WithVersion(""))
	if err != nil {
		return ignoreAbsence(err)
	}
	targets, err := g.find(kind, call.Namespace, cmp.Or(call.Name, call.Creates))
	if err != nil {
		return err
	}
	collection := kind.GroupKind().String() + " "
	switch {
	case request.Anonymous:
		if g.generating[collection+call.Namespace] == nil {
			g.generating[collection+call.Namespace] = map[types.UID]bool{}
			for _, o := range targets {
				g.generating[collection+call.Namespace][o.UID] = true
			}
		}
	case len(targets) == 0: // it may be a create, or a server-side apply
		g.created[collection+request.Target] = true
	case call.Creates == "": // or else the apiserver answers that it exists already
		for _, o := range targets {
			if !g.isOurs(kind, o, maxOwners) {
				return fmt.Errorf("the %s %s is not telltale's", kind.Kind, path.Join(o.Namespace, o.Name))
			}
		}
	}
	return nil
}

// find returns the object of that name, if there is one. With no name it returns all that are in the namespace.
func (g *guard) find(kind schema.GroupVersionKind, namespace, name string) ([]metav1.PartialObjectMetadata, error) {
	list, options := &metav1.PartialObjectMetadataList{}, []client.ListOption{client.InNamespace(namespace)}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if name != "" {
		options = append(options, client.MatchingFields{"metadata.name": name})
	}
	err := g.session.Client.List(g.session.Ctx, list, options...)
	return list.Items, ignoreAbsence(err)
}

func (g *guard) isOurs(kind schema.GroupVersionKind, o metav1.PartialObjectMetadata, depth int) bool {
	collection := kind.GroupKind().String() + " "
	before, generates := g.generating[collection+o.Namespace]
	if o.Labels[plane.LabelKey] == plane.LabelValue || g.created[collection+path.Join(o.Namespace, o.Name)] || generates && o.GenerateName != "" && !before[o.UID] {
		return true
	}
	return depth > 0 && slices.ContainsFunc(o.OwnerReferences, func(ref metav1.OwnerReference) bool {
		ownerKind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
		owners, err := g.find(ownerKind, o.Namespace, ref.Name)
		// An object whose owner has gone is about to be collected.
		return err == nil && (len(owners) == 0 || g.isOurs(ownerKind, owners[0], depth-1))
	})
}

// ignoreAbsence drops an error which says that a resource is not served or stores nothing, as a review does.
func ignoreAbsence(err error) error {
	if meta.IsNoMatchError(err) || apierrors.IsMethodNotSupported(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
