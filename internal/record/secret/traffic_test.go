package secret

import (
	"net/http"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
)

func TestCredentialsAreOverheardWhereverHTTPCarriesThem(t *testing.T) {
	const it = "staple-gun-9000"
	for _, c := range []struct {
		header http.Header
		query  url.Values
		body   string
		secret bool
	}{
		{header: http.Header{"Authorization": {"Bearer " + it}}, secret: true},
		{header: http.Header{"Authorization": {"Basic dXNlcjpzdGFwbGUtZ3VuLTkwMDA="}}, secret: true},
		{header: http.Header{"X-Shop-Token": {it}}, secret: true},
		{header: http.Header{"X-Api-Key": {it}}, secret: true},
		{header: http.Header{"Set-Cookie": {"session=" + it + "; Path=/"}}, secret: true},
		{header: http.Header{"Cookie": {"theme=dark; session=" + it}}, secret: true},
		{header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, body: "client_secret=" + it, secret: true},
		{query: url.Values{"access_token": {it}}, secret: true},
		{body: `{"auth":[{"client_token":"` + it + `"}]}`, secret: true},
		{body: `{"data":{"password":"` + it + `"}}`, secret: true},

		{header: http.Header{"X-Request-Id": {it}}},
		{query: url.Values{"pageToken": {it}}},
		{body: `{"key":"` + it + `","value":"` + it + `","secretName":"` + it + `"}`},
		{body: "token " + it},
	} {
		g, r := NewWithT(t), &Redactor{}
		g.Expect(r.LearnFromHTTP("shop", c.header, c.query, []byte(c.body))).To(Equal(c.secret), "%v", c)
		g.Expect(len(r.Find("with "+it)) > 0).To(Equal(c.secret), "%v", c)
	}
}
