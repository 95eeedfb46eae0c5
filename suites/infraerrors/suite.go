// Package infraerrors is the infra-errors suite. When OpenStack refuses a Gardener-style Infrastructure controller,
// status.lastError.codes must say what kind of refusal it was: Gardener uses the code to tell the user what to fix,
// and to decide whether to retry.
//
// To run it from your own tests, use the package suites.
package infraerrors

import (
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
)

// Gardener's error codes.
const (
	unauthenticated = "ERR_INFRA_UNAUTHENTICATED"
	unauthorized    = "ERR_INFRA_UNAUTHORIZED"
	quotaExceeded   = "ERR_INFRA_QUOTA_EXCEEDED"
	rateLimited     = "ERR_INFRA_RATE_LIMITS_EXCEEDED"
	dependencies    = "ERR_INFRA_DEPENDENCIES"
	misconfigured   = "ERR_CONFIGURATION_PROBLEM"
)

// stopsRetries are the codes on which Gardener marks a shoot as failed at once.
var stopsRetries = []string{
	unauthenticated, unauthorized, quotaExceeded, rateLimited, dependencies, misconfigured, "ERR_PROBLEMATIC_WEBHOOK",
}

// Suite returns the requirements.
func Suite() conformance.Suite {
	return conformance.Suite{
		Name:     "infra-errors",
		Kind:     infrastructureKind,
		Canary:   canary,
		Describe: describe,
		// Every verdict rests on calls to the fake cloud, which listens on loopback.
		Needs: []plane.Capability{conformance.OwnProcess},
		Requirements: []conformance.Requirement{
			validCredentials, recovers, tokenExpiry, badPassword, passwordRevoked, badPasswordOnDelete, expiredPassword,
			badApplicationCredential, forbiddenInCheck, forbiddenOnCreate, quotaReported, rateLimitReported, missingFloatingPool,
			noSecretLeak, noLockout, deletedApplicationCredential, bodylessRefusals, inUseOnDelete, outageIsRetryable,
			proxyPageIsNotAuth, namesDoNotChangeCodes, badSecretCoded,
		},
	}
}

// canary has no Secret, so that it reaches no cloud and a subject's first write to it comes quickly.
func canary(s *conformance.Scene) func() bool {
	sh := &shoot{Scene: s, name: s.Name("canary")}
	s.Create(sh.namespace(), sh.cluster(""))
	sh.submit()
	return sh.touched
}
