package proxy

import (
	"bytes"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httputil"
)

// DiscardLog takes net/http's complaints, because a broken connection is expected here.
var DiscardLog = log.New(io.Discard, "", 0)

// Action is what a server does with a call. The zero Action forwards the call, and passes the reply on.
type Action struct {
	// Status, if set, answers the call with Header and Body. The call is not forwarded.
	Status int
	Header http.Header
	Body   []byte
	// Interrupt, if set, is called once the reply is ready. The connection is then broken, and the reply is never sent.
	Interrupt func()
}

// Reply returns an Action that answers the call. A 429 asks for a retry after one second.
func Reply(status int, contentType string, body []byte) Action {
	header := http.Header{"Content-Type": {contentType}}
	if status == http.StatusTooManyRequests {
		header.Set("Retry-After", "1")
	}
	return Action{Status: status, Header: header, Body: body}
}

// Upstream says how to forward a call. Inspect sees each response, even one that is then dropped.
type Upstream struct {
	Transport http.RoundTripper
	Rewrite   func(*httputil.ProxyRequest)
	Inspect   func(*http.Response)
}

// Serve carries out the action.
func (a Action) Serve(w http.ResponseWriter, r *http.Request, upstream Upstream) {
	if a.Status != 0 {
		if a.Interrupt != nil {
			a.Interrupt()
			panic(http.ErrAbortHandler) // net/http's way to close the connection without a reply
		}
		maps.Copy(w.Header(), a.Header)
		w.WriteHeader(a.Status)
		_, _ = w.Write(a.Body) // a client that has gone needs no answer
		return
	}
	(&httputil.ReverseProxy{
		Transport: upstream.Transport, Rewrite: upstream.Rewrite, ErrorLog: DiscardLog, BufferPool: smallBuffers{},
		ModifyResponse: func(response *http.Response) error {
			upstream.Inspect(response)
			if a.Interrupt == nil {
				return nil
			}
			a.Interrupt()
			return http.ErrAbortHandler
		},
		// If the upstream gives no reply, the client sees a broken connection, as it would without the proxy.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}).ServeHTTP(w, r)
}

// smallBuffers replaces the usual 32 KiB buffer, which each call would allocate and each open watch would hold.
type smallBuffers struct{}

func (smallBuffers) Get() []byte { return make([]byte, 8<<10) }
func (smallBuffers) Put([]byte)  {}

// Peek returns up to limit bytes of a body, and leaves the whole body to be read again.
func Peek(body *io.ReadCloser, limit int64) []byte {
	data, _ := io.ReadAll(io.LimitReader(*body, limit)) // the next reader gets the error again
	*body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(data), *body), *body}
	return data
}
