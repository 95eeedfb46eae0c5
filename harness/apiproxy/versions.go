package apiproxy

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// This file handles the resource version that a list or a watch asks for.

// collection is what one informer lists and watches.
type collection struct{ resource, namespace, selector string }

func (c Call) collection() collection { return collection{c.Route.Resource, c.Namespace, c.Selector} }

// resumes reports whether the call is a watch that is to go on from a version, and not to begin with the present state.
func (a *arrival) resumes() bool {
	version := a.query.Get("resourceVersion")
	return a.Route.Verb == "watch" && version != "" && version != "0" && a.query.Get("sendInitialEvents") != "true"
}

// needsWatchCache reports whether the apiserver turns the call away while the watch cache is initializing. etcd then serves only a list
// with a limit and no selector.
func (a *arrival) needsWatchCache() bool {
	limit, _ := strconv.Atoi(a.query.Get("limit"))
	return a.Route.Verb == "watch" || a.Route.Verb == "list" && (limit <= 0 || a.Selector != "")
}

// tooOld is the error of a watch whose version has expired. The number in brackets is the oldest version that is still kept.
func (a *arrival) tooOld() *apierrors.StatusError {
	version, _ := strconv.ParseUint(a.query.Get("resourceVersion"), 10, 64)
	return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", version, version+1))
}

// expiredEvent is the event with which the apiserver ends such a watch.
func (a *arrival) expiredEvent() []byte {
	status, _ := json.Marshal(statusOf(a.tooOld()))
	event, _ := json.Marshal(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Raw: status}})
	return append(event, '\n')
}

// backdate makes a list ask for the objects as they were at a version. They come in one page, as they would from a watch cache.
func backdate(list *url.URL, version string) {
	query := list.Query()
	query.Del("limit")
	query.Set("resourceVersion", version)
	query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
	list.RawQuery = query.Encode()
}
