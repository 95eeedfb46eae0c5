package infraerrors

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/harness/lasterror"
	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/plane/history"
)

var (
	login         = openstack.Route{Service: openstack.Identity, Method: http.MethodPost, Path: "/v3/auth/tokens"}
	listNetworks  = openstack.Route{Service: openstack.Network, Method: http.MethodGet, Path: "/v2.0/networks"}
	createNetwork = openstack.Route{Service: openstack.Network, Method: http.MethodPost, Path: "/v2.0/networks"}
	// The refusal is SubnetInUse for a subject that deletes the subnet first, and NetworkInUse for one that does not.
	anyDeletion    = openstack.Route{Service: openstack.Network, Method: http.MethodDelete}
	anySubnetsCall = openstack.Route{Service: openstack.Network, Path: "/v2.0/subnets"}
)

func failed(call openstack.Call) bool { return call.Injected || call.Status >= http.StatusBadRequest }

// await waits until the subject has done what want says. If it never does, the failure shows how far it got.
func (sh *shoot) await(want string, done func() bool) {
	sh.Eventually(func() bool {
		sh.touched()
		return done()
	}).Should(match.That(want+sh.suffix(), func(ok bool) (bool, string) {
		if ok {
			return true, ""
		}
		calls := sh.cloud.Calls()
		last := "no call to the cloud"
		if len(calls) > 0 {
			last = fmt.Sprintf("%d call(s) to the cloud, the last %s", len(calls), calls[len(calls)-1])
		}
		latest := sh.history.Latest()
		if latest.Deleted {
			return false, last + "; the Infrastructure is gone"
		}
		return false, last + "; status: " + describe(latest.Object)
	}))
}

// expect asserts on a version of the Infrastructure, and says which shoot's it is.
func (sh *shoot) expect(infra *unstructured.Unstructured, matcher types.GomegaMatcher) {
	if ok, err := matcher.Match(infra); err != nil {
		sh.Fail("a well-formed status"+sh.suffix(), err.Error())
	} else if !ok {
		sides := match.Miss(matcher)
		sh.Fail(sides.Want+sh.suffix(), sides.Got)
	}
}

// called waits until the cloud has answered a call on the route with the status, and returns the time of the first such call.
// Every verdict needs that, because a subject could report the right code without calling the cloud.
func (sh *shoot) called(route openstack.Route, status int) time.Time {
	return sh.calledAfter(time.Time{}, route, status)
}

func (sh *shoot) calledAfter(since time.Time, route openstack.Route, status int) (when time.Time) {
	sh.await(fmt.Sprintf("a call to %s that is answered with %d", strings.Join(strings.Fields(route.String()), " "), status), func() bool {
		for _, call := range sh.cloud.Calls() {
			if route.Covers(call.Route) && call.Status == status && call.Time.After(since) {
				when = call.Time
				return true
			}
		}
		return false
	})
	return when
}

// errorAfter waits for the first error that the subject reports after a moment. Judging the first, and not waiting for a
// right one, fails a subject that tells the user one thing and then another.
func (sh *shoot) errorAfter(since time.Time) (report *unstructured.Unstructured) {
	sh.await("a lastError", func() bool {
		report = firstError(sh.history.Versions(), since)
		return report != nil
	})
	return report
}

// firstError skips an error that was only left standing, as Gardener leaves the last one during the next attempt.
func firstError(versions []history.Version, since time.Time) *unstructured.Unstructured {
	var previous any
	for _, version := range versions {
		current, _, _ := unstructured.NestedFieldNoCopy(version.Object.Object, "status", "lastError")
		if version.Time.After(since) && !reflect.DeepEqual(current, previous) {
			if e, err := lasterror.Of(version.Object); e != nil || err != nil {
				return version.Object
			}
		}
		previous = current
	}
	return nil
}

// refused waits for a call to be refused, and returns the Infrastructure as it is when the subject has reported that.
func (sh *shoot) refused(route openstack.Route, status int) *unstructured.Unstructured {
	return sh.errorAfter(sh.called(route, status))
}

// expectCode asserts that a refusal is reported with this code and no other.
func (sh *shoot) expectCode(route openstack.Route, status int, code string) {
	sh.expect(sh.refused(route, status), lasterror.HaveCodes(code))
}

// expectFailed asserts the whole report of a refusal: the code, a description and the state Error. It returns the
// Infrastructure in that state.
func (sh *shoot) expectFailed(route openstack.Route, status int, code string) *unstructured.Unstructured {
	since := sh.called(route, status)
	report := sh.errorAfter(since)
	sh.expect(report, lasterror.HaveCodes(code))
	sh.expect(report, lasterror.BeDescribed())
	var inError history.Version
	sh.await("lastOperation.state = Error", func() bool {
		versions := sh.history.Versions()
		i := slices.IndexFunc(versions, func(v history.Version) bool {
			return v.Time.After(since) && operation(v.Object, "state") == "Error"
		})
		if i >= 0 {
			inError = versions[i]
		}
		return i >= 0
	})
	return inError.Object
}

func haveType(operationType string) types.GomegaMatcher {
	return match.That("lastOperation.type = "+operationType, func(infra *unstructured.Unstructured) (bool, string) {
		got := operation(infra, "type")
		return got == operationType, "lastOperation.type = " + got
	})
}

// expectSuccess asserts that the subject reports success, and has a network to show for it.
func (sh *shoot) expectSuccess() (networkID string) {
	sh.await("lastOperation.state = Succeeded, and no lastError", func() bool {
		infra := sh.history.Latest().Object
		e, err := lasterror.Of(infra)
		return operation(infra, "state") == "Succeeded" && e == nil && err == nil
	})
	resources := sh.project.Resources()
	i := slices.IndexFunc(resources, func(r openstack.Resource) bool { return r.Kind == openstack.KindNetwork })
	if i < 0 {
		sh.Fail("a network in the cloud once the state is Succeeded"+sh.suffix(), "in the cloud: "+kinds(resources))
	}
	return resources[i].ID
}

// expectGone asserts that a deletion completes, and that the finalizer stayed until the cloud's resources had gone.
func (sh *shoot) expectGone() {
	sh.await("the Infrastructure is deleted", func() bool { return sh.history.Latest().Deleted })
	if left := sh.project.Resources(); len(left) > 0 {
		sh.Fail("the finalizer stays until the cloud's resources are deleted"+sh.suffix(), "the Infrastructure is gone, and left: "+kinds(left))
	}
}

func kinds(resources []openstack.Resource) string {
	return match.List(resources, "nothing", func(r openstack.Resource) string { return string(r.Kind) })
}
