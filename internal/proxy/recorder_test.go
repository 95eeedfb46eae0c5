package proxy

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
)

func TestFaultsStillApplyWhenTheLogIsFull(t *testing.T) {
	g := NewWithT(t)
	recorder := Recorder[string, int]{calls: make([]string, maxCalls-1)}
	g.Expect(recorder.Faults.Inject(http.StatusConflict, 0)).Error().NotTo(HaveOccurred())
	for _, name := range []string{"last", "unrecorded"} {
		action, amend := recorder.Begin(func(int) bool { return true }, func(status int, _ bool) (string, Action) { return name, Action{Status: status} })
		g.Expect(action.Status).To(Equal(http.StatusConflict))
		amend(func(call *string) { *call += " amended" })
	}
	g.Expect(recorder.Calls()[maxCalls-1:]).To(Equal([]string{"last amended"}))
}

func TestChoosingAFaultMayCallTheNetworkBeforeTheCallIsForwarded(t *testing.T) {
	g, paths := NewWithT(t), make(chan string, 2)
	backend := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { paths <- r.URL.Path }))
	defer backend.Close()
	var recorder Recorder[bool, string]
	g.Expect(recorder.Faults.Inject("/asked", 1)).Error().NotTo(HaveOccurred())

	action, _ := recorder.Begin(func(path string) bool {
		response, err := backend.Client().Get(backend.URL + path)
		return err == nil && response.Body.Close() == nil
	}, func(_ string, hit bool) (bool, Action) { return hit, Action{} })
	action.Serve(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/forwarded", nil), Upstream{
		Transport: backend.Client().Transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: backend.Listener.Addr().String()})
		},
		Inspect: func(*http.Response) {},
	})

	g.Expect(paths).To(Receive(Equal("/asked")))
	g.Expect(paths).To(Receive(Equal("/forwarded")))
	g.Expect(recorder.Calls()).To(Equal([]bool{true}))
}
