package infraerrors

import (
	"fmt"
	"net/http"
	"time"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
)

var badPassword = conformance.Requirement{
	Name: "bad-password", Level: conformance.Core,
	Sentence: "a rejected password is reported as ERR_INFRA_UNAUTHENTICATED",
	Why:      "Without the code Gardener keeps retrying and tells the user nothing. With another, it sends them to fix the wrong thing.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.useWrongPassword()
		sh.begin().expectFailed(login, http.StatusUnauthorized, unauthenticated)
	},
}

var passwordRevoked = conformance.Requirement{
	Name: "password-revoked", Level: conformance.Core,
	Sentence: "a password that stops working after a success is reported as ERR_INFRA_UNAUTHENTICATED, on a Reconcile",
	Why:      "Passwords are rotated while shoots run, and the user must learn that the Secret was left behind.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s).begin()
		sh.expectSuccess()

		sh.revokePassword()
		sh.reconcile()
		sh.expect(sh.expectFailed(login, http.StatusUnauthorized, unauthenticated), haveType("Reconcile"))
	},
}

var badPasswordOnDelete = conformance.Requirement{
	Name: "bad-password-on-delete", Level: conformance.Core,
	Sentence: "a password rejected during deletion is reported as ERR_INFRA_UNAUTHENTICATED, and the finalizer stays",
	Why:      "A deletion that hangs must say why, and one that gives up leaves resources that nobody knows of.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s).begin()
		sh.expectSuccess()

		sh.revokePassword()
		sh.delete()
		sh.expect(sh.expectFailed(login, http.StatusUnauthorized, unauthenticated), haveType("Delete"))

		// Only a subject that kept its finalizer can finish the job now.
		sh.repairSecret()
		sh.expectGone()
	},
}

var expiredPassword = conformance.Requirement{
	Name: "expired-password", Level: conformance.Core,
	Sentence: "an expired password is reported as ERR_INFRA_UNAUTHENTICATED",
	Why:      "Keystone words this refusal differently, but the user must fix the same thing.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.user.ExpirePassword()
		s.Logf("the password has expired")
		sh.begin().expectCode(login, http.StatusUnauthorized, unauthenticated)
	},
}

var noLockout = conformance.Requirement{
	Name: "no-lockout", Level: conformance.Strict, Cost: 2 * time.Second,
	Sentence: "a wrong password is not retried until Keystone locks the account",
	Why:      "After a lockout the right password fails too, with the same message, for everything that uses the account.",
	Run: func(s *conformance.Scene) {
		sh := newShootOn(s, openstack.Options{LockoutAttempts: 3})
		sh.useWrongPassword()
		sh.begin().refused(login, http.StatusUnauthorized)

		// Every new try restarts the quiet window, so backing off does not hide the third.
		for tries := 0; tries < sh.rejectedLogins(); {
			tries = sh.rejectedLogins()
			s.Consistently(sh.user.Locked).Should(match.That("the account is not locked", func(locked bool) (bool, string) {
				return !locked, fmt.Sprintf("locked, after %d rejected logins", sh.rejectedLogins())
			}))
		}
		sh.repairSecret()
		sh.expectSuccess()
	},
}

func (sh *shoot) rejectedLogins() (count int) {
	for _, call := range sh.cloud.Calls() {
		if call.Route == login && call.Status == http.StatusUnauthorized {
			count++
		}
	}
	return count
}
