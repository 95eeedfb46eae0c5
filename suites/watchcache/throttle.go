package watchcache

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
)

// This file causes the two kinds of 429 that are not the cache's.

// refusedEviction returns the answer to the eviction of a pod that its disruption budget guards.
func refusedEviction(s *conformance.Scene, c *cache) answer {
	meta := metav1.ObjectMeta{Namespace: c.namespace, Name: "guarded", Labels: map[string]string{"app": "guarded"}}
	pod := &corev1.Pod{ObjectMeta: *meta.DeepCopy(), Spec: idlePod()}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: *meta.DeepCopy(), Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: meta.Labels},
	}}
	s.Create(budget)
	// A cluster admits no pod until a controller has given the namespace its ServiceAccount.
	s.Await("a pod to be admitted", func() error { return s.Client.Create(s.Ctx, pod) })
	setStatus := func(object client.Object, status string) {
		s.Must(s.Client.Status().Patch(s.Ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))), "setting a status")
	}
	setStatus(pod, `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`)
	if !s.Plane.Has(plane.Controllers) {
		setStatus(budget, `{"observedGeneration":1,"disruptionsAllowed":0,"currentHealthy":1,"desiredHealthy":1,"expectedPods":1}`)
	}

	s.Logf("a disruption budget guards the pod")
	a := c.post("/api/v1/namespaces/"+c.namespace+"/pods/guarded/eviction", &policyv1.Eviction{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"}, ObjectMeta: meta,
	})
	if a.code != http.StatusTooManyRequests || !apierrors.HasStatusCause(&apierrors.StatusError{ErrStatus: a.status}, policyv1.DisruptionBudgetCause) {
		s.Broken("the disruption budget did not refuse the eviction: %s", a)
	}
	return a
}

// throttledWatch returns the answer to a watch by a user whose only seat in priority and fairness is taken.
func throttledWatch(s *conformance.Scene, c *cache) (throttled answer) {
	all := []string{"*"}
	level := &flowcontrolv1.PriorityLevelConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: c.name},
		Spec: flowcontrolv1.PriorityLevelConfigurationSpec{
			Type: flowcontrolv1.PriorityLevelEnablementLimited,
			Limited: &flowcontrolv1.LimitedPriorityLevelConfiguration{
				NominalConcurrencyShares: new(int32(0)), BorrowingLimitPercent: new(int32(0)),
				LimitResponse: flowcontrolv1.LimitResponse{Type: flowcontrolv1.LimitResponseTypeReject},
			},
		},
	}
	s.Create(level, &flowcontrolv1.FlowSchema{
		ObjectMeta: metav1.ObjectMeta{Name: c.name},
		Spec: flowcontrolv1.FlowSchemaSpec{
			PriorityLevelConfiguration: flowcontrolv1.PriorityLevelConfigurationReference{Name: level.Name}, MatchingPrecedence: 2,
			Rules: []flowcontrolv1.PolicyRulesWithSubjects{{
				Subjects:      []flowcontrolv1.Subject{{Kind: flowcontrolv1.SubjectKindUser, User: &flowcontrolv1.UserSubject{Name: c.User}}},
				ResourceRules: []flowcontrolv1.ResourcePolicyRule{{Verbs: all, APIGroups: all, Resources: all, Namespaces: all}},
			}},
		},
	})
	s.Await("the user's own priority level", func() error {
		if a := c.get(c.watchPath()); a.header.Get(flowcontrolv1.ResponseHeaderMatchedPriorityLevelConfigurationUID) != string(level.UID) {
			return errors.New(a.String())
		}
		return nil
	})

	s.Logf("the user's only seat in priority and fairness is taken")
	ctx, leave := context.WithCancel(s.Ctx)
	var sitters sync.WaitGroup
	defer sitters.Wait()
	defer leave()
	s.Await("a seat", func() error { return c.sit(ctx, &sitters) })
	throttled = c.get(c.watchPath())
	if throttled.code != http.StatusTooManyRequests || strings.HasPrefix(throttled.status.Message, initializing) {
		s.Broken("priority and fairness did not refuse the watch: %s", throttled)
	}
	return throttled
}

// sit occupies a seat until ctx ends, with a POST whose body never comes. The server asks for the body once it is seated.
func (c *cache) sit(ctx context.Context, sitters *sync.WaitGroup) error {
	news := make(chan error, 2)
	body, never := io.Pipe()
	context.AfterFunc(ctx, func() { _ = never.CloseWithError(ctx.Err()) })
	request := c.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { news <- nil }}), http.MethodPost, c.path(), body)
	request.Header.Set("Expect", "100-continue")
	sitters.Go(func() {
		response, err := c.http.Do(request)
		if err == nil {
			err = errors.Join(errors.New(response.Status), body.Close(), response.Body.Close())
		}
		news <- err
	})
	return <-news
}
