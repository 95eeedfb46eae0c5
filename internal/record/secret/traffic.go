package secret

import (
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// In API traffic, a "key" or a "value" is seldom a credential, and some tokens are only for pagination.
var (
	plainlyCredential = regexp.MustCompile(`(passw(or)?d|passphrase|secret|secret id|token|credentials?|(api|private|secret|access) ?key|authorization|cookie|jwt)$`)
	plainlyNot        = regexp.MustCompile(`\b(page|next|continuation|continue|sync|idempotency|csrf|xsrf)\b`)
)

// LearnFromHTTP names the credentials in an HTTP message, which is to or from a service, as SERVICE/KEY. It reports whether there was one.
func (r *Redactor) LearnFromHTTP(service string, header http.Header, query url.Values, body []byte) (found bool) {
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for inner, item := range value {
				visit(inner, item)
			}
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case []string:
			for _, item := range value {
				visit(key, item)
			}
		case string:
			words := strings.Join(printable.Words(key), " ")
			if !plainlyCredential.MatchString(words) || plainlyNot.MatchString(words) {
				return
			}
			if strings.HasSuffix(words, "cookie") {
				cookies, _ := http.ParseCookie(value)
				if set, err := http.ParseSetCookie(value); err == nil && words == "set cookie" {
					cookies = []*http.Cookie{set}
				}
				for _, cookie := range cookies {
					visit("cookie secret", cookie.Value)
				}
				return
			}
			for _, credential := range credentials("token", value, 0) {
				if len(credential) >= minSecret {
					r.Name(service+"/"+strings.ToLower(key), credential)
					found = true
				}
			}
		}
	}
	var form url.Values
	if strings.HasPrefix(header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, _ = url.ParseQuery(string(body))
	}
	for _, fields := range []map[string][]string{header, query, form} {
		for key, values := range fields {
			visit(key, values)
		}
	}
	var document any
	_ = json.Unmarshal(body, &document) // a body that is not JSON has no keys to check
	visit("", document)
	return found
}
