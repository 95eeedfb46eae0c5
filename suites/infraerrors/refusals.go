package infraerrors

import (
	"net/http"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/conformance"
)

var forbiddenInCheck = conformance.Requirement{
	Name: "forbidden-in-check", Level: conformance.Core,
	Sentence: "a policy refusal during the config check is reported as ERR_INFRA_UNAUTHORIZED",
	Why:      "The user needs a role, not a new password, whichever step finds that out.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.inject("Neutron's policy forbids listing networks", openstack.Fault{Route: listNetworks, Effect: openstack.Refuse(http.StatusForbidden)})
		sh.begin().expectCode(listNetworks, http.StatusForbidden, unauthorized)
	},
}

var forbiddenOnCreate = conformance.Requirement{
	Name: "forbidden-on-create", Level: conformance.Core,
	Sentence: "a policy refusal to create a resource is reported as ERR_INFRA_UNAUTHORIZED",
	Why:      "The login worked, so the user must be sent to their roles.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.inject("Neutron's policy forbids creating networks", openstack.Fault{Route: createNetwork, Effect: openstack.Refuse(http.StatusForbidden)})
		sh.begin().expectCode(createNetwork, http.StatusForbidden, unauthorized)
	},
}

var quotaReported = conformance.Requirement{
	Name: "quota-exceeded", Level: conformance.Core,
	Sentence: "a full quota is reported as ERR_INFRA_QUOTA_EXCEEDED",
	Why:      "Only the user can free resources or ask for more, and no retry helps until they do.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.project.SetQuota(openstack.KindNetwork, 0)
		s.Logf("the project's quota allows no network")
		sh.begin().expectCode(createNetwork, http.StatusConflict, quotaExceeded)
	},
}

var rateLimitReported = conformance.Requirement{
	Name: "rate-limited", Level: conformance.Core,
	Sentence: "a throttled login is reported as ERR_INFRA_RATE_LIMITS_EXCEEDED",
	Why:      "On this code Gardener pauses and tries again later, where quick retries would prolong the throttling.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.inject("logins are throttled", openstack.Fault{Route: login, Effect: openstack.Refuse(http.StatusTooManyRequests)})
		sh.begin().expectCode(login, http.StatusTooManyRequests, rateLimited)
	},
}

var missingFloatingPool = conformance.Requirement{
	Name: "missing-floating-pool", Level: conformance.Core,
	Sentence: "a floating pool that does not exist is reported as ERR_CONFIGURATION_PROBLEM",
	Why:      "The mistake is in the user's own configuration, and the cloud is fine.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.pool = s.Name("pool")
		s.Logf("the cloud has no external network %s", sh.pool)
		sh.begin().expectCode(listNetworks, http.StatusOK, misconfigured)
	},
}

var bodylessRefusals = conformance.Requirement{
	Name: "bodyless-refusals", Level: conformance.Strict,
	Sentence: "a 401 or a 429 with an empty body gets the same code as with one",
	Why:      "Gateways strip and replace bodies, and the status alone says what happened.",
	Run: func(s *conformance.Scene) {
		rejected, throttled := newShoot(s).named("an empty 401"), newShoot(s).named("an empty 429")
		rejected.inject("logins get an empty 401", openstack.Fault{Route: login, Effect: openstack.Respond(http.StatusUnauthorized, "", "")})
		throttled.inject("logins get an empty 429", openstack.Fault{Route: login, Effect: openstack.Respond(http.StatusTooManyRequests, "", "")})
		rejected.begin()
		throttled.begin()

		rejected.expectCode(login, http.StatusUnauthorized, unauthenticated)
		throttled.expectCode(login, http.StatusTooManyRequests, rateLimited)
	},
}

var inUseOnDelete = conformance.Requirement{
	Name: "in-use-on-delete", Level: conformance.Strict,
	Sentence: "a network that is still in use during deletion is reported as ERR_INFRA_DEPENDENCIES, and the finalizer stays",
	Why:      "The deletion waits for something that the user put there, and only they can remove it.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s).begin()
		unplug, err := sh.project.AddPort(sh.expectSuccess())
		s.Must(err, "using the network")
		s.Logf("someone else's port is on the network")

		sh.delete()
		sh.expectCode(anyDeletion, http.StatusConflict, dependencies)

		unplug()
		s.Logf("the port is removed")
		sh.reconcile()
		sh.expectGone()
	},
}
