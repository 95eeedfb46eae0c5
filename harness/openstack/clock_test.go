package openstack_test

import (
	"encoding/json"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/harness/openstack"
)

// stoppedClock shows so many seconds past the start of 2040.
type stoppedClock struct{ atomic.Int64 }

func (c *stoppedClock) Now() time.Time {
	return time.Date(2040, 1, 1, 0, 0, int(c.Load()), 0, time.UTC)
}

func TestTimestampsAndTokensGoByTheGivenClock(t *testing.T) {
	clock := &stoppedClock{}
	r := newRig(t, openstack.Options{Clock: clock})
	token := r.neutron().Token()
	status, reply := r.send(token, http.MethodPost, "/networking/v2.0/networks", `{"network":{"name":"a"}}`)
	r.Expect(status).To(Equal(http.StatusCreated), reply)
	var made struct{ Network struct{ ID string } }
	r.Expect(json.Unmarshal([]byte(reply), &made)).To(Succeed())
	path := "/networking/v2.0/networks/" + made.Network.ID

	clock.Store(3599)
	_, reply = r.send(token, http.MethodPut, path, `{"network":{"name":"b"}}`)
	r.Expect(reply).To(And(ContainSubstring(`"created_at":"2040-01-01T00:00:00Z"`), ContainSubstring(`"updated_at":"2040-01-01T00:59:59Z"`)))

	clock.Store(3600)
	status, _ = r.send(token, http.MethodGet, path, "")
	r.Expect(status).To(Equal(http.StatusUnauthorized))
	status, _ = r.send(r.neutron().Token(), http.MethodGet, path, "")
	r.Expect(status).To(Equal(http.StatusOK), "with a new token")
}
