package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/printable"
)

func contains(text, secret string) bool {
	var r Redactor
	r.Name("it", secret)
	return len(r.Find(text)) > 0
}

func forHTML(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func TestRegisteredValuesGoInEveryForm(t *testing.T) {
	for _, secret := range []string{"correct-horse", `p@ss "w/ord"+<&>\é😀`, "two\nlines of it", "???>>>~~~???"} {
		var r Redactor
		r.Add(secret)
		asJSON := forHTML(secret)
		texts := map[string]string{
			"plain": secret, "JSON": asJSON, "unescaped JSON": string(printable.JSON(secret)), "quoted JSON": fmt.Sprintf("%q", asJSON),
			"query": url.QueryEscape(secret), "path": url.PathEscape(secret), "userinfo": url.User(secret).String(),
			"%q": fmt.Sprintf("%q", secret), "%+q": fmt.Sprintf("%+q", secret), "%x": fmt.Sprintf("%x", secret),
			"%v": fmt.Sprint([]byte("x" + secret)), "%#v": fmt.Sprintf("%#v", []byte(secret)), //nolint:staticcheck // the bytes as numbers are the point
			"base64 of JSON": base64.StdEncoding.EncodeToString([]byte(`{"a":` + asJSON + "}")),
		}
		for shift := range 3 {
			data := []byte("user:"[:shift+1] + secret + "!")
			texts[fmt.Sprint("base64 ", shift)] = base64.StdEncoding.EncodeToString(data)
			texts[fmt.Sprint("base64url ", shift)] = base64.RawURLEncoding.EncodeToString(data)
		}
		for form, text := range texts {
			text = "before " + text + " after"
			if !contains(text, secret) {
				t.Errorf("%s: Find misses %q in %q", form, secret, text)
			}
			got := r.String(text)
			left := strings.TrimSuffix(strings.TrimPrefix(strings.Replace(got, Redacted, "", 1), "before "), " after")
			if contains(got, secret) || !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, " after") || len(left) > 16 {
				t.Errorf("%s: %q became %q", form, text, got)
			}
		}
	}
}

func TestBase64IsFoundAmongAnyNeighbours(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := func(least, most int) string {
		data := make([]byte, least+rand.New(source).IntN(most-least+1))
		_, _ = source.Read(data)
		return string(data)
	}
	for range 300 {
		secret := random(8, 40)
		text := base64.StdEncoding.EncodeToString([]byte(random(0, 9) + secret + random(0, 9)))
		if !contains(text, secret) || contains(text, random(8, 40)) {
			t.Fatalf("wrong answer for %q in %s", secret, text)
		}
	}
}

func TestOverlappingSecretsBothGo(t *testing.T) {
	var r Redactor
	r.Add("abcdefgh")
	r.Add("efghijkl")
	r.Add("")
	r.Add("a")
	if got := r.String("a abcdefghijkl b"); got != "a [REDACTED] b" {
		t.Errorf("got %q", got)
	}
	if contains("anything", "") {
		t.Error("the empty secret is found")
	}
}

func TestCredentialsGoByPattern(t *testing.T) {
	const pem = "-----BEGIN RSA PRIVATE " + "KEY-----\nMIIEow\nIBAAKC\n"
	for in, want := range map[string]string{
		"Authorization: Bearer abc.def":                      "Authorization: Bearer #",
		`"Authorization":["Basic dXNlcg=="]`:                 `"Authorization":["Basic #"]`,
		"sent bearer 4f9a1c77b2 twice":                       "sent bearer # twice",
		"-H 'X-Auth-Token: gAAAAAB' -v":                      "-H 'X-Auth-Token: #' -v",
		"map[X-Subject-Token:[gAAAAAB] Vary:[x]]":            "map[X-Subject-Token:[#] Vary:[x]]",
		`http.Header{"X-Auth-Token":[]string{"gAAAAAB"}}`:    `http.Header{"X-Auth-Token":[]string{"#"}}`,
		"as eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln-_ now": "as # now",
		"key " + pem + "-----END RSA PRIVATE KEY----- end":   "key # end",
		"cut " + pem:                                           "cut #",
		`{"password":"a \"b\" c","name":"n"}`:                  `{"password":"#","name":"n"}`,
		`body="{\"password\":\"a \\\"b\\\" c\",\"n\":1}"`:      `body="{\"password\":\"#\",\"n\":1}"`,
		`msg="x" applicationCredentialSecret="s p" n=1`:        `msg="x" applicationCredentialSecret="#" n=1`,
		`{'password': 'open sesame'}`:                          `{'password': '#'}`,
		"GET /x?access_token=abc&y=1":                          "GET /x?access_token=#&y=1",
		"OS_PASSWORD=sesame run --token 0a1b2c3d --v 2":        "OS_PASSWORD=# run --token # --v 2",
		"{Username:u Password:sesame Domain:d}":                "{Username:u Password:# Domain:d}",
		"auth:\n  password: sesame\n  client-key-data: LS0t\n": "auth:\n  password: #\n  client-key-data: #\n",
		"login with password: hunter22 failed":                 "login with password: # failed",
		"https://me:sesame@host/x":                             "https://me:#@host/x",
		"&Secret{Data:map[string][]byte{a: [1 2],},Type:x}":    "&Secret{Data:map[string][]byte{#},Type:x}",
		"{Data:map[a:[1 2] b:[3]] Type:x}":                     "{Data:map[#] Type:x}",
		`got {"data":{"a":"eA=="},"kind":"Secret"}`:            `got {"data":{#},"kind":"Secret"}`,
		`"{\"kind\":\"Secret\",\"stringData\":{\"a\":\"x\"}}"`: `"{\"kind\":\"Secret\",\"stringData\":{#}}"`,
		"data:\n  a: eA==\n  b: eQ==\nkind: Secret\n":          "data:\n  #\nkind: Secret\n",
	} {
		var r Redactor
		want = strings.ReplaceAll(want, "#", Redacted)
		if got := r.String(in); got != want {
			t.Errorf("%q\n got %q\nwant %q", in, got, want)
		}
		if got := r.String(want); got != want {
			t.Errorf("a second pass changes %q to %q", want, got)
		}
	}
}

func TestOrdinaryMessagesStayReadable(t *testing.T) {
	var r Redactor
	for _, text := range []string{
		"The password is expired and needs to be changed for user: 4f9a1c77b2.",
		"failed to get token: connection refused",
		`could not read secret: secrets "cloudprovider" not found`,
		"invalid bearer token, bearer authentication failed",
		`failed to get token: Post "http://127.0.0.1:5000/v3/auth/tokens": EOF`,
		"POST /v3/auth/tokens -> 401",
		"wrong password: 401 Unauthorized",
		`{"secretName":"cloudprovider","tokenTTL":"1h","password":""}`,
		`{"kind":"ConfigMap","data":{"a":"b"}}`,
		"get secrets ns/cloudprovider -> 200",
	} {
		if got := r.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestRecordsStayJSON(t *testing.T) {
	var r Redactor
	r.Add(`se"cret\value`)
	r.Add("31415926")
	for in, want := range map[string]string{
		`{"z":1, "a":12345678901234567890}`:                        `{"z":1, "a":12345678901234567890}`,
		`{"m":"is se\u0022cret\\value","n":12345678901234567890}`:  `{"m":"is #","n":12345678901234567890}`,
		`{"se\"cret\\value":[31415926]}`:                           `{"#":["#"]}`,
		`{"kind":"Secret","data":{"a":"eA=="},"type":"Opaque"}`:    `{"data":{"a":"#"},"kind":"Secret","type":"Opaque"}`,
		`{"items":[{"data":{"a":"eA=="}}],"kind":"SecretList"}`:    `{"items":[{"data":{"a":"#"}}],"kind":"SecretList"}`,
		`{"objectRef":{"resource":"secrets"},"r":[{"value":"x"}]}`: `{"objectRef":{"resource":"secrets"},"r":[{"value":"#"}]}`,
		`{"password":{"user":{"name":"u","password":"p"}}}`:        `{"password":{"user":{"name":"u","password":"#"}}}`,
		`{"X-Auth-Token":["t"],"token":{"id":"t","ttl":"1h"}}`:     `{"X-Auth-Token":["#"],"token":{"id":"#","ttl":"1h"}}`,
		`[{"name":"OS_PASSWORD","value":"p"}]`:                     `[{"name":"OS_PASSWORD","value":"#"}]`,
		`{"body":"{\"password\":\"p\"}"}`:                          `{"body":"{\"password\":\"#\"}"}`,
		`{"cut": "31415926`:                                        `"{\"cut\": \"#"`,
	} {
		raw := json.RawMessage(in)
		if got, want := string(r.JSON(raw)), strings.ReplaceAll(want, "#", Redacted); got != want || string(raw) != in {
			t.Errorf("%s\n got %s\nwant %s", raw, got, want)
		}
	}
}

func TestAKeyThatALogSplitsIntoLinesGoes(t *testing.T) {
	var log []string
	mark := new(Redactor).Lines()
	for _, line := range []string{"key: -----BEGIN EC PRIVATE KEY-----", strings.Repeat("MHcC", 16), "other output", "AwEH", "-----END EC PRIVATE KEY-----", "done"} {
		log = append(log, mark(line))
	}
	if got := strings.Join(log, "|"); got != "key: [REDACTED]|[REDACTED]|other output|[REDACTED]|-----END EC PRIVATE KEY-----|done" {
		t.Errorf("got %s", got)
	}
}

func TestAMarkSaysWhichSecretStoodThere(t *testing.T) {
	var r Redactor
	r.Name("login/password", "correct-horse")
	r.Add("app:correct-horse@db")
	const text = "first\n" + `sent {"password":"correct-horse"}` + "\nto app:correct-horse@db"
	if got := r.String(text); got != "first\n"+`sent {"password":"[REDACTED:login/password]"}`+"\nto [REDACTED]" {
		t.Errorf("got %s", got)
	}
	for text, excerpt := range map[string]string{text: `sent {"password":"[REDACTED:login/password]"}`, "to app:correct-horse@db": "to [REDACTED]"} {
		if got := r.Find(text); len(got) != 1 || got[0].Secret != "login/password" || got[0].Excerpt != excerpt {
			t.Errorf("found %+v", got)
		}
	}
}

func TestASecretsValuesBecomeDigestsUnderAKey(t *testing.T) {
	digest := func(value, key string) string {
		object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "data": map[string]any{"a": value}}}
		return fmt.Sprint(new(Redactor).Object(object, key)["data"])
	}
	if got := digest("aHVudGVy", "k"); strings.Contains(got, "aHVudGVy") || got == digest("b3RoZXI=", "k") || got == digest("aHVudGVy", "other") {
		t.Errorf("got %s", got)
	}
}

func TestRedactorIsSafeForConcurrentUse(t *testing.T) {
	var r Redactor
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			secret := fmt.Sprintf("value-%d-of-8", i)
			r.Add(secret)
			if got := r.String(secret); got != Redacted {
				t.Errorf("%s became %s", secret, got)
			}
		})
	}
	wg.Wait()
}

func TestAValueThatIsAddedLaterGoesFromJSONThatWasSeenBefore(t *testing.T) {
	var r Redactor
	const document = `{"note":"correct-horse"}`
	before := string(r.JSON([]byte(document)))
	r.Add("correct-horse")
	if after := string(r.JSON([]byte(document))); before != document || after != `{"note":"[REDACTED]"}` {
		t.Errorf("got %s, and then %s", before, after)
	}
}
