package apiproxy

import (
	"encoding/json"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/telltale/telltale/internal/proxy"
)

// This file handles the resource version that a list or a watch asks for.

const expiredMessage = "too old resource version"

// collection is what one informer lists and watches.
type collection struct{ resource, namespace, selector string }

func (c Call) collection() collection { return collection{c.Route.Resource, c.Namespace, c.Selector} }

// resumes reports whether a watch is to go on from a version, and not to begin with the present state.
func resumes(query url.Values) bool {
	version := query.Get("resourceVersion")
	return version != "" && version != "0" && query.Get("sendInitialEvents") != "true"
}

// expiredEvent is the event with which the apiserver ends a watch whose version is too old.
func expiredEvent() []byte {
	status, _ := json.Marshal(statusOf(apierrors.NewResourceExpired(expiredMessage)))
	event, _ := json.Marshal(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Raw: status}})
	return append(event, '\n')
}

// expiredReply answers a watch that resumes from a version that has expired.
func expiredReply(r *http.Request) proxy.Action {
	if r.Header.Get("Upgrade") != "" {
		return statusReply(apierrors.NewResourceExpired(expiredMessage))
	}
	return proxy.Reply(http.StatusOK, "application/json", expiredEvent())
}

// backdate makes a list ask for the objects as they were at a version. They come in one page, as they would from a watch cache.
func backdate(list *url.URL, version string) {
	query := list.Query()
	query.Del("limit")
	query.Set("resourceVersion", version)
	query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
	list.RawQuery = query.Encode()
}
