package env

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestAnExpiryBelongsToItsOwnFaultAndNotToALaterOne(t *testing.T) {
	token, watches := &Fault{LaterStatus: http.StatusUnauthorized}, &Fault{LaterStatus: http.StatusGone}
	refused, s := &Fault{Fault: record.Fault{Status: http.StatusForbidden}}, &Servers{}
	for _, f := range []*Fault{token, watches, refused} {
		s.noteCause(f)
	}
	for status, want := range map[int]*Fault{http.StatusUnauthorized: token, http.StatusGone: watches, http.StatusForbidden: refused} {
		NewWithT(t).Expect(s.causeOf(seenRequest{record.Request{Status: status}, time.Now()})).To(BeIdenticalTo(want))
	}
}
