package record

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestIDsInAPathAreFoldedAndWordsAreNot(t *testing.T) {
	for path, want := range map[string]string{
		"/v1/orders/17/items/3":                               "/v1/orders/{id}/items/{id}",
		"/v2.0/networks/0f8fad5b-d9cb-469f-a165-70867728950e": "/v2.0/networks/{id}",
		"/objects/507f1f77bcf86cd799439011":                   "/objects/{id}",
		"/customers/cus_N3fFrFe8xU1kQ2z":                      "/customers/{id}",
		"/tokens/[REDACTED:shop/token]":                       "/tokens/{id}",
		"/v1/widgets/mine":                                    "/v1/widgets/{id}",

		"/v1beta1/oauth2/token":       "/v1beta1/oauth2/token",
		"/api/v2alpha1/s3/ec2/sha256": "/api/v2alpha1/s3/ec2/sha256",
		"/v1/auth/token/lookup-self":  "/v1/auth/token/lookup-self",
		"/feed/deadbeef":              "/feed/deadbeef",
	} {
		NewWithT(t).Expect(FoldIDs(path, "mine")).To(Equal(want))
	}
}
