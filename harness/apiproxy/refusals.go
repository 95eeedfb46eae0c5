package apiproxy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authentication "k8s.io/client-go/kubernetes/typed/authentication/v1"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/internal/proxy"
)

// This file words refusals as an apiserver does.

// refusal is a reply, and the error that client-go makes of it.
type refusal struct {
	reply   proxy.Action
	message string
}

// SetUser gives the name by which the apiserver knows the client, for the message of a 403. Without it, the proxy asks the apiserver
// with a SelfSubjectReview when the first 403 is injected, and the audit log has that call as the client's.
func (p *Proxy) SetUser(name string) { p.locked(func() { p.user = name }) }

func (p *Proxy) userName() (name string) {
	p.locked(func() { name = p.user })
	return name
}

func (p *Proxy) learnUser() {
	if p.userName() != "" {
		return
	}
	client, err := authentication.NewForConfigAndClient(&rest.Config{Host: p.target.String()}, &http.Client{Transport: p.transport, Timeout: time.Minute})
	if err != nil {
		return
	}
	review, err := client.SelfSubjectReviews().Create(context.Background(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err == nil {
		p.SetUser(review.Status.UserInfo.Username)
	}
}

func (e Effect) refusal(a *arrival, user string) refusal {
	resource := a.groupResource()
	switch e.status {
	case http.StatusUnauthorized:
		return statusRefusal(apierrors.NewUnauthorized("Unauthorized"))
	case http.StatusForbidden:
		return statusRefusal(apierrors.NewForbidden(resource, a.info.Name, errors.New(deniedByRBAC(a, cmp.Or(user, "unknown")))))
	case http.StatusConflict:
		return statusRefusal(apierrors.NewConflict(resource, a.info.Name,
			errors.New("the object has been modified; please apply your changes to the latest version and try again")))
	case http.StatusTooManyRequests:
		if e.initializing {
			return statusRefusal(apierrors.NewTooManyRequests("storage is (re)initializing", 1))
		}
		r := textRefusal(a, e.status, "Too many requests, please try again later.")
		// They name no object of the cluster. A client can only log them.
		r.reply.Header.Set(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID, "7e117a1e-0000-4000-8000-000000000001")
		r.reply.Header.Set(flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID, "7e117a1e-0000-4000-8000-000000000002")
		return r
	case http.StatusInternalServerError: // the apiserver passes etcd's error on, with no reason
		return statusRefusal(&apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: "etcdserver: request timed out",
		}})
	case http.StatusServiceUnavailable:
		return textRefusal(a, e.status, "service unavailable")
	}
	return statusRefusal(apierrors.NewGenericServerResponse(e.status, a.info.Verb, resource, a.info.Name, http.StatusText(e.status), 0, false))
}

func deniedByRBAC(a *arrival, user string) string {
	if !a.info.IsResourceRequest {
		return fmt.Sprintf("User %q cannot %s path %q", user, a.info.Verb, a.info.Path)
	}
	scope := "at the cluster scope"
	if a.info.Namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", a.info.Namespace)
	}
	return fmt.Sprintf("User %q cannot %s resource %q in API group %q %s", user, a.info.Verb, path.Join(a.info.Resource, a.info.Subresource), a.info.APIGroup, scope)
}

func (a *arrival) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: a.info.APIGroup, Resource: a.info.Resource}
}

func statusOf(err *apierrors.StatusError) metav1.Status {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return status
}

func statusRefusal(err *apierrors.StatusError) refusal {
	body, _ := json.Marshal(statusOf(err))
	return refusal{proxy.Reply(int(err.Status().Code), "application/json", append(body, '\n')), err.Error()}
}

// textRefusal answers in plain text, for which client-go has words of its own.
func textRefusal(a *arrival, status int, text string) refusal {
	reply := proxy.Reply(status, "text/plain; charset=utf-8", []byte(text+"\n"))
	reply.Header.Set("X-Content-Type-Options", "nosniff")
	return refusal{reply, apierrors.NewGenericServerResponse(status, a.Method, a.groupResource(), a.info.Name, text, 0, true).Error()}
}
