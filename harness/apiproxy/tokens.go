package apiproxy

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
)

// token is one that the proxy has given out.
type token struct {
	value   string
	expired bool
}

// RenewToken gives out a new token, which RESTConfig has from now on. The earlier ones are good until expire is called.
// After that, a call with one of them gets a 401, and is recorded as injected. Open watches go on, as on an apiserver.
func (p *Proxy) RenewToken() (renewed string, expire func()) {
	renewed = rand.Text()
	return renewed, p.UseToken(renewed)
}

// UseToken is RenewToken with a token of the caller's choice, such as a real one of a ServiceAccount. It must differ from the
// earlier ones. The proxy only compares it, and still calls the apiserver with the credentials that Start was given.
func (p *Proxy) UseToken(value string) (expire func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier := len(p.tokens)
	p.config.BearerToken = value
	p.tokens = append(p.tokens, token{value: value})
	return func() {
		p.locked(func() {
			for i := range earlier {
				p.tokens[i].expired = true
			}
		})
	}
}

// authenticate returns the request's bearer token, if the proxy gave it out.
func (p *Proxy) authenticate(r *http.Request) (bearer token, known bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	scheme, value, _ := strings.Cut(strings.TrimSpace(r.Header.Get("Authorization")), " ")
	i := slices.IndexFunc(p.tokens, func(t token) bool { return subtle.ConstantTimeCompare([]byte(value), []byte(t.value)) == 1 })
	if i < 0 || !strings.EqualFold(scheme, "bearer") {
		return token{}, false
	}
	return p.tokens[i], true
}
