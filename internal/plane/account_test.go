package plane

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
)

func TestATokenOutlastsTheTimeThatATrialSkips(t *testing.T) {
	g := NewWithT(t)
	o, _ := stock(t)
	o.Stock, o.NoProxy = true, true
	p, err := Start(t.Context(), o)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(p.Stop()).To(Succeed()) }()
	if _, err := p.PrepareToSkip(); err != nil {
		t.Skip("time cannot skip here: ", err)
	}
	account, err := p.Track().NewAccount(t.Context(), "subject", nil)
	g.Expect(err).NotTo(HaveOccurred())

	// Each token is reviewed only once, because the apiserver caches the answer.
	passesAfter := func(skipped time.Duration) bool {
		token, err := account.NewToken(t.Context(), "vault")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(p.Skip(skipped, func(time.Duration) {})).To(Succeed())
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{"vault"}}}
		g.Expect(p.Client.Create(t.Context(), review)).To(Succeed())
		return review.Status.Authenticated
	}
	g.Expect(passesAfter(MaxSkipped - time.Hour)).To(BeTrue())
	g.Expect(passesAfter(MaxSkipped + time.Hour)).To(BeFalse())
}
