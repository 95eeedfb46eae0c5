package infraerrors

import (
	"net/http"
	"slices"
	"time"

	"github.com/telltale/telltale/harness/lasterror"
	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/match"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/record/secret"
)

var noSecretLeak = conformance.Requirement{
	Name: "no-secret-leak", Level: conformance.Core, Cost: 2 * time.Second,
	Sentence: "a failed login puts no secret into the status, an Event or the controller's output",
	Why:      "Far more people can read those than the Secret, and a wrong password is usually nearly right, or right elsewhere.",
	Run: func(s *conformance.Scene) {
		shoots := []*shoot{newShoot(s).named("password"), newShoot(s).named("application credential")}
		shoots[0].useWrongPassword()
		shoots[1].useWrongApplicationCredential()
		for _, sh := range shoots {
			sh.begin()
		}
		for _, sh := range shoots {
			sh.refused(login, http.StatusUnauthorized)
			sh.repairSecret()
		}
		// A later success shows that the failed attempts are over. Events and output may lag behind even that.
		for _, sh := range shoots {
			sh.expectSuccess()
		}
		leaks := func() string { return findLeak(s, shoots) }
		none := match.That("no password, application credential secret or token anywhere", func(place string) (bool, string) {
			return place == "", "one in " + place
		})
		s.Consistently(leaks).Should(none)
		s.Must(s.Events.Sync(s.Ctx), "catching up with Events")
		s.Expect(leaks()).To(none)
	},
}

var badSecretCoded = conformance.Requirement{
	Name: "bad-secret-coded", Level: conformance.Strict,
	Sentence: "a Secret that lacks a key, or whose CA cannot be parsed, is reported as ERR_CONFIGURATION_PROBLEM",
	Why:      "Without a code it looks like a fault of the platform, and is retried for hours.",
	Run: func(s *conformance.Scene) {
		incomplete, garbled := newShoot(s).named("no domainName"), newShootOn(s, openstack.Options{TLS: true}).named("an unparsable caCert")
		delete(incomplete.secret, "domainName")
		garbled.secret["caCert"] = "this is no certificate"
		s.Logf("one Secret has no domainName, and another an unparsable caCert")
		shoots := []*shoot{incomplete.begin(), garbled.begin()}

		for _, sh := range shoots {
			sh.expect(sh.errorAfter(time.Time{}), lasterror.HaveCodes(misconfigured))
			sh.repairSecret()
		}
		// Neither fault reaches the cloud, so this is what shows that the Secret was the reason.
		for _, sh := range shoots {
			sh.called(login, http.StatusCreated)
		}
	},
}

// findLeak names the first place that holds one of the shoots' secrets, plainly or encoded. It is empty if none does.
func findLeak(s *conformance.Scene, shoots []*shoot) string {
	var secrets secret.Redactor
	var versions []byte
	for _, sh := range shoots {
		for _, value := range slices.Concat(sh.made, sh.cloud.Secrets()) {
			secrets.Name("credential", value)
		}
		versions = append(versions, evidence.Raw(sh.history.Versions())...)
	}
	events, err := s.Events.All()
	s.Must(err, "reading Events")
	for _, place := range []struct{ name, text string }{
		{"the Infrastructure", string(versions)},
		{"an Event", string(evidence.Raw(events))},
		{"the subject's output", s.Subject.Output()},
	} {
		if len(secrets.Find(place.text)) > 0 {
			return place.name
		}
	}
	return ""
}
