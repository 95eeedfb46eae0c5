package infraerrors

import (
	"net/http"

	"github.com/telltale/telltale/internal/conformance"
)

var badApplicationCredential = conformance.Requirement{
	Name: "bad-application-credential", Level: conformance.Core,
	Sentence: "a rejected application credential is reported as ERR_INFRA_UNAUTHENTICATED",
	Why:      "The diagnosis must not depend on which kind of credential the user chose.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.useWrongApplicationCredential()
		sh.begin().expectCode(login, http.StatusUnauthorized, unauthenticated)
	},
}

var deletedApplicationCredential = conformance.Requirement{
	Name: "deleted-application-credential", Level: conformance.Strict,
	Sentence: "a deleted application credential is reported as ERR_INFRA_UNAUTHENTICATED",
	Why:      "Deleting is how an application credential is revoked, and Keystone answers it with 404, not 401.",
	Run: func(s *conformance.Scene) {
		sh := newShoot(s)
		sh.useApplicationCredential().Delete()
		s.Logf("the application credential is deleted")
		sh.begin().expectCode(login, http.StatusNotFound, unauthenticated)
	},
}
