package secret

import (
	"encoding/base64"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/printable"
)

const (
	// minSecret is the length below which a value turns up in other text by chance.
	minSecret = 8
	// minOpaque is that length for a value whose key does not suggest a credential.
	minOpaque = 12
	// minURLToken is the same for a segment of a URL's path.
	minURLToken = 16
	// maxDepth is how often a value may be a document or an encoding inside another.
	maxDepth = 4
)

// These are matched against a key's words, in lower case with a space between them.
var (
	// A Secret also holds addresses, user names and certificates, which an error may well mention.
	publicKey = regexp.MustCompile(`\bpub(lic)?(key)?\b|\bkey ?id$|\b(ca|crt|cert|certificate|authority data|certificate data|user|login|account|email|host|server|` +
		`address|port|endpoint|issuer|region|zone|domain|project|tenant|database|bucket|namespace|type|provider|version|hash|checksum|` +
		`fingerprint|file|path|ref|id|arn|ttl|expiry)s?$|(name|url|uri)s?$`)
	credentialKey = regexp.MustCompile(`passw(or)?d|passphrase|secret|token|credential|key(s| data| pem| \d+)?$|` +
		`\b(pass|pwd?|pin|auth|authorization|jwt|pat|psk|cookie|salt|sig|signature|seed)\b|^(value|data|content)$`)
)

var (
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)-----END`)
	userinfo   = regexp.MustCompile(`(?:://[^\s:/@]*|^[\w.-]+):([^\s/]+)@[\w\[(/]`)
	// assignment is a setting in an INI or env file, a query, a connection string or XML.
	assignment = regexp.MustCompile(`(?m)(?:^|[\s;?&,<])([\w.-]+)[ \t]*[=>][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s;&<]+))`)
	netrc      = regexp.MustCompile(`\bmachine\s.*\spassword\s+(\S+)`)
	scheme     = regexp.MustCompile(`(?i)^(?:bearer|basic)\s+(\S+)$`)
	anAddress  = regexp.MustCompile(`^\w[\w+.-]*://|^/|^[\w.@-]+\.([a-z]{2,}|\d+)(:\d+)?(/|$)`)
	// wordy matches a name, an id or a date, as opposed to a random string.
	wordy = regexp.MustCompile(`\s|^[^0-9]*$|^[0-9a-f]{8}-[0-9a-f-]{27}$|^([A-Za-z]*[0-9]*([-_.:]|$))+$`)
)

func isSecret(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == "Secret"
}

// Learn names the credentials in an object, if it is a Secret, as SECRET/KEY.
func (r *Redactor) Learn(object *unstructured.Unstructured) { r.learn(object, false) }

// LearnMade is Learn for an object that the subject may have written. A subject keeps more than credentials in a Secret, such as the
// serial number of a certificate, so a new value that merely looks random is hidden, and is Doubtful where it is found.
func (r *Redactor) LearnMade(object *unstructured.Unstructured) { r.learn(object, true) }

func (r *Redactor) learn(object *unstructured.Unstructured, made bool) {
	if !isSecret(object) {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		values, _, _ := unstructured.NestedStringMap(object.Object, field) // the apiserver will refuse a wrong shape
		for key, value := range values {
			if field == "data" {
				decoded, _ := base64.StdEncoding.DecodeString(value)
				value = string(decoded)
			}
			// Any part of a URL in a Secret may be what grants access, so a long one is at least hidden.
			if address, err := url.Parse(strings.TrimSpace(value)); err == nil && address.Host != "" {
				for segment := range strings.SplitSeq(address.Path, "/") {
					if len(segment) >= minURLToken {
						r.register("", segment, wordy.MatchString(segment))
					}
				}
			}
			for _, credential := range credentials(key, value, 0) {
				// A placeholder such as "password" would match every message about a password.
				if len(credential) >= minSecret && !strings.Contains(strings.ToLower(object.GetName()+" "+key+" password"), strings.ToLower(credential)) {
					r.nameCredential(object.GetName()+"/"+key, credential, made && isGuess(key, value))
				}
			}
		}
	}
}

// isGuess reports whether nothing but its looks would make a value a credential.
func isGuess(key, value string) bool {
	return len(credentials(key, value, 1)) == 0
}

// credentials returns those in a value: the value itself, or parts of it.
func credentials(key, value string, depth int) []string {
	value = strings.TrimSpace(value)
	var found []string
	structured := false
	if depth < maxDepth {
		found, structured = parts(value, depth+1)
	}
	words := strings.Join(printable.Words(key), " ")
	found = append(found, inAddress(words, value)...)
	switch {
	case depth == 0 && strings.Join(found, "") != "": // its parts may be too short to be known alone
		found = append(found, value)
	case publicKey.MatchString(words), anAddress.MatchString(value) && structured, strings.HasPrefix(value, "-----BEGIN CERTIFICATE"):
	case namesSetting(words) && wordy.MatchString(value):
	case credentialKey.MatchString(words):
		found = append(found, value)
		// A registry's auth, like HTTP's basic one, is a user and a password in base64.
		if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && printable.Line(string(decoded)) == string(decoded) {
			_, password, _ := strings.Cut(string(decoded), ":")
			found = append(found, password)
		}
	case depth == 0 && !structured && len(value) >= minOpaque && !wordy.MatchString(value) && !anAddress.MatchString(value):
		found = append(found, value)
	}
	return found
}

// aboutAuth matches a key in which "auth" only says what the last word is about, as in "auth mechanism". The second group has the words
// that stand for the credential itself.
var aboutAuth = regexp.MustCompile(`^(.*)\bauth(?:orization)? (?:(string|code|data|value|header|info|\d+)$|(.+))`)

// namesSetting reports whether a key's words name a setting of authentication, and nothing else in them suggests a credential.
func namesSetting(words string) bool {
	m := aboutAuth.FindStringSubmatch(words)
	return m != nil && m[2] == "" && !credentialKey.MatchString(m[1]+m[3])
}

// grantingAddress matches a key or a URL whose words suggest that the address itself grants access, as that of a webhook does.
var grantingAddress = regexp.MustCompile(`hook|\bdsn\b`)

// inAddress returns the parts of a URL that are credentials with no label: a token in the user's place, or the end of a webhook's path.
func inAddress(keyWords, value string) (found []string) {
	address, err := url.Parse(value)
	if err != nil || address.Host == "" {
		return nil
	}
	_, hasPassword := address.User.Password()
	granting := grantingAddress.MatchString(keyWords + " " + address.Host + address.Path)
	if user := address.User.Username(); !hasPassword && len(user) >= minSecret && (granting || !wordy.MatchString(user)) {
		found = append(found, user)
	}
	if last := path.Base(address.Path); granting && address.User == nil && len(last) >= minOpaque {
		found = append(found, last)
	}
	return found
}

// parts returns the credentials inside a value, and whether it has any structure.
func parts(value string, depth int) (found []string, structured bool) {
	var document map[string]any
	var list []any
	if yaml.Unmarshal([]byte(value), &document) == nil && len(document) > 0 {
		found, structured = inDocument("", document, depth), true
	} else if yaml.Unmarshal([]byte(value), &list) == nil && len(list) > 0 {
		found, structured = inDocument("", list, depth), true
	}
	for _, key := range privateKey.FindAllStringSubmatch(value, -1) {
		found = append(found, slices.DeleteFunc(strings.Fields(key[1]), func(line string) bool { return len(line) < 40 })...)
	}
	for _, re := range []*regexp.Regexp{userinfo, netrc, scheme} {
		for _, m := range re.FindAllStringSubmatch(value, -1) {
			plain, _ := url.PathUnescape(m[1])
			found = append(append(found, plain), credentials("password", m[1], depth)...)
		}
	}
	for _, m := range assignment.FindAllStringSubmatch(value, -1) {
		if setting := m[2] + m[3] + m[4]; strings.Trim(setting, "=") != "" { // and not the padding of base64
			found, structured = append(found, credentials(m[1], setting, depth)...), true
		}
	}
	return found, structured || len(found) > 0 || strings.Contains(value, "://")
}

func inDocument(key string, value any, depth int) (found []string) {
	switch value := value.(type) {
	case string:
		return credentials(key, value, depth)
	case []any:
		for _, item := range value {
			found = append(found, inDocument(key, item, depth)...)
		}
	case map[string]any:
		for inner, item := range value {
			if name, named := value["name"].(string); named && inner == "value" {
				inner = name
			}
			found = append(found, inDocument(inner, item, depth)...)
		}
	}
	return found
}
