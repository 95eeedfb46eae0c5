package rule

import (
	"fmt"
	"strings"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

var permissions = Rule{
	Name: "permissions", Sentence: "the subject has a permission for each call that it makes", Standalone: true,
	check: func(r *record.Record, _ *Judge) (found []Violation) {
		for _, request := range r.Requests {
			if request.Denied {
				found = append(found, Violation{
					Cause: request.Slug(), Proven: true, Want: "its roles allow " + request.String(),
					Headline: "The subject's roles do not allow " + request.String(), Request: &request,
					Got: fmt.Sprintf("%s is answered 403: %s", strings.TrimSpace(request.String()+" "+request.Target), printable.Cut(request.Reply, 600)),
				})
			}
		}
		return found
	},
}

// DenialID is the id of the finding for a request that is Denied.
func DenialID(request record.Request) string {
	return Violation{Rule: permissions, Cause: request.Slug()}.ID()
}
