package infraerrors

import (
	"net/http"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/conformance"
)

var validCredentials = conformance.Requirement{
	Name: "valid-credentials", Level: conformance.Core,
	Sentence: "with a valid password or application credential, an Infrastructure succeeds with no error and can be deleted",
	Why:      "A controller that always fails would report every fault well, and be of no use.",
	Run: func(s *conformance.Scene) {
		shoots := []*shoot{newShoot(s).named("password"), newShoot(s).named("application credential")}
		shoots[1].useApplicationCredential()
		for _, sh := range shoots {
			sh.begin()
		}
		for _, sh := range shoots {
			sh.expectSuccess()
			sh.delete()
		}
		for _, sh := range shoots {
			sh.expectGone()
		}
	},
}

var recovers = conformance.Requirement{
	Name: "recovers", Level: conformance.Core,
	Sentence: "once the Secret is repaired, the Infrastructure succeeds and its error is removed",
	Why:      "An error that outlives its cause sends the user looking for a fault that they have already fixed.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.useWrongPassword()
		sh.begin().refused(login, http.StatusUnauthorized)

		sh.repairSecret()
		sh.expectSuccess()
	},
}

var tokenExpiry = conformance.Requirement{
	Name: "token-expiry", Level: conformance.Core,
	Sentence: "when its token expires midway, the controller logs in again and succeeds",
	Why:      "Tokens expire as a matter of course. Blaming the credentials for it stops a shoot that has nothing wrong with it.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.inject("the token expires as the network is about to be created",
			openstack.Fault{Route: createNetwork, Times: 1, Effect: openstack.ExpireToken()})
		expired := sh.begin().called(createNetwork, http.StatusUnauthorized)

		sh.calledAfter(expired, login, http.StatusCreated)
		sh.expectSuccess()
	},
}
