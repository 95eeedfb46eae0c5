package service

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/secret"
)

// echoing stands before a service that answers with the request's body, and counts its calls.
func echoing(t *testing.T) (p *Proxy, post func(path, body string) (string, error), served *atomic.Int32) {
	served = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	p, err := StartProxy("shop", server.URL+"/api", []string{"mine"}, &secret.Redactor{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(p.Close)
	return p, func(path, body string) (string, error) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, p.URL+path, strings.NewReader(body))
		response, err := server.Client().Do(request)
		if err != nil {
			return "", err
		}
		defer func() { _ = response.Body.Close() }()
		reply, err := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(reply)), err
	}, served
}

func TestCallsPassWholeAndAreRecorded(t *testing.T) {
	g := NewWithT(t)
	p, post, _ := echoing(t)
	for _, body := range []string{`{"order":{"id":17}}`, `{"token":"staple-gun-9000","id":1}`, strings.Repeat("x", 2*maxBody)} {
		g.Expect(post("/mine/4/orders?all=1", body)).To(Equal("200 " + body))
	}
	calls := p.Calls()
	g.Expect(calls).To(HaveEach(HaveField("Call", record.Call{Service: "shop", Verb: "POST", Resource: "/api/{id}/{id}/orders"})))
	g.Expect(calls[0]).To(And(HaveField("Target", "/api/mine/4/orders?all=1"), HaveField("Effect", true), HaveField("Made", "17")))
	g.Expect(calls[1]).To(And(HaveField("Effect", false), HaveField("Made", "")), "a login")
}

func TestARefusedCallNeverArrivesAndAnUnansweredOneDoes(t *testing.T) {
	g, all := NewWithT(t), func(record.Request) bool { return true }
	p, post, served := echoing(t)
	refusal, err := p.Faults.Inject(Fault{Only: all, Status: http.StatusTooManyRequests}, 0)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(post("/orders", "{}")).To(HavePrefix(`429 {"error":"Too Many Requests`))
	g.Expect(served.Load()).To(BeZero())
	refusal.Lift()
	g.Expect(p.Faults.Inject(Fault{Only: all, Meanwhile: func() {}}, 1)).Error().NotTo(HaveOccurred())
	g.Expect(post("/orders", "{}")).Error().To(HaveOccurred())
	g.Expect(served.Load()).To(BeEquivalentTo(1))
	g.Expect(post("/orders", "{}")).To(Equal("200 {}"))
	g.Expect(p.Calls()[1]).To(And(HaveField("Injected", true), HaveField("Effect", true)))
}
