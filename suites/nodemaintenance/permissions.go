package nodemaintenance

import (
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/input/subjectfile"
)

func forbidden(s scene, entries audit.Entries) audit.Entries {
	// Admission answers 403 too, for example in a namespace that is being deleted. The annotation tells the two apart.
	return s.requests(entries.Where(audit.Request{Code: http.StatusForbidden}), func(e audit.Entry) bool {
		return e.Annotations["authorization.k8s.io/decision"] != "allow"
	})
}

func expectNoneForbidden(s scene, entries audit.Entries) {
	s.Expect(forbidden(s, entries)).To(beNoRequests("no request is forbidden"))
}

// whileStarting fails a subject that is kept from becoming ready by its own role.
func whileStarting(s scene) {
	if s.Subject.User != "" {
		expectNoneForbidden(s, s.logged())
	}
}

// ownPermissionsSuffice takes the subject through every kind of work. Each wait ends at the first 403, which explains
// more than the timeout that it would lead to.
var ownPermissionsSuffice = conformance.Requirement{
	Name: "own-permissions-suffice", Level: conformance.Strict, Needs: needsOwnRequests, Cost: time.Second,
	Starting: inScene(whileStarting),
	Sentence: "under the RBAC that the controller ships with, none of its requests is forbidden",
	Why:      "A missing permission shows only in production, as an Event that is never sent or a lease that is never released.",
	Undeclared: func(file *subjectfile.File) string {
		if file.RBAC == nil {
			return "RBAC"
		}
		return ""
	},
	Run: inScene(func(s scene) {
		until := func(m *maintenance, want string, reached func(*state) bool) {
			s.Allow(s.Timing.Drain(), func() bool { return reached(m.state()) || len(forbidden(s, s.logged())) > 0 })
			expectNoneForbidden(s, s.Audit())
			s.Expect(m.state()).To(haveState(want, reached))
		}
		n := s.worker()
		n.runPod()
		n.runDaemonPod()
		n.leaseToRival()
		m := s.begin(n)
		until(m, "a lastError, since another holds the lease", func(now *state) bool { return now.Status.LastError != "" })

		s.Logf("the lease of %s expires", foreignHolder)
		s.Must(s.Client.Patch(s.Ctx, n.emptyLease(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"leaseDurationSeconds":1}}`))), "shortening the lease")
		m.touch()
		until(m, "phase Succeeded", func(now *state) bool { return now.Status.Phase == succeeded })
		m.delete()
		until(m, "the deleted maintenance goes away", func(now *state) bool { return now.Gone })

		// This one has to create its lease, and its Events come after all of the others.
		last := s.begin(s.bareNode())
		until(last, "phase Succeeded", func(now *state) bool { return now.Status.Phase == succeeded })
		s.Allow(s.Timing.Reaction(), func() bool {
			sent, _ := last.events()
			return sent.Times(reasonSucceed) > 0 || len(forbidden(s, s.logged())) > 0
		})
		expectNoneForbidden(s, s.Audit())
	}),
}
