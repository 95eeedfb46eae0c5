package evidence

import (
	"regexp"
	"strings"
)

// field matches the end of the name of a field that holds a credential. secretName and tokenTTL do not match.
const field = `(?:password|passwd|passphrase|secret|token|(?:api|private|secret|access)[_-]?key|key-data)`

var (
	credentialField = regexp.MustCompile(`(?i)(?:` + field + `|^authorization)$`)

	// Every pattern needs one of these words, and most text has none.
	hints = []string{"pass", "secret", "token", "key", "bearer", "authorization", "eyj", "://", "data"}

	// Each pattern's first group is kept and the rest of the match is removed.
	patterns = []pattern{
		{re: regexp.MustCompile(`(?s)()-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(?:-----END [A-Z0-9 ]*PRIVATE KEY-----|$)`)},
		{re: regexp.MustCompile(`()\beyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*`)},
		{re: regexp.MustCompile(`(?i)(authorization[\\"]*[:=][\s\[\\"]*(?:bearer|basic)\s+)[\w.~+/=-]+`)},
		{re: regexp.MustCompile(`(?i)(\bbearer\s+)[\w.~+/=-]+`), only: unlikeProse},
		{re: regexp.MustCompile(`(?i)(\bx-(?:auth|subject|service)-token[\\"]*[:=]\s*(?:\[\]string\{|\[)??[\\"]*)[\w.~+/=-]+`)},
		{re: regexp.MustCompile(`(://[^\s:/@"]*:)[^\s/@"]+@`), then: "@"},
		// Quoted values: as in JSON, as in JSON inside a string, and in single quotes.
		{re: regexp.MustCompile(`(?i)(` + field + `["']?\s*[:=]\s*\[?")(?:[^"\\]|\\.)+`)},
		{re: regexp.MustCompile(`(?i)(` + field + `(?:\\+")?\s*[:=]\s*\[?\\+")(?:[^"\\]|\\\\\\"|\\+[^"\\])+`)},
		{re: regexp.MustCompile(`(?i)(` + field + `["']?\s*[:=]\s*u?')[^']+`)},
		// Bare values: in a query or flag, in a Go struct, on a line of YAML or INI, and in a sentence.
		{re: regexp.MustCompile(`(?i)(` + field + `=)[^\s"'\\&\[{][^\s"&]*`)},
		{re: regexp.MustCompile(`(?i)((?:^|\s)--[\w-]*` + field + ` +)[^\s"'\[-]\S*`), only: unlikeProse},
		{re: regexp.MustCompile(`(?i)((?:^|[\s{\[,])\w*` + field + `:)[^\s"'\\\[\]{},][^\s}\]]*`)},
		{re: regexp.MustCompile(`(?im)(^[ \t-]*[\w.-]*` + field + `(?:: | = ) *)[^\s"'\[{|>]\S*\r?$`)},
		{re: regexp.MustCompile(`(?i)(` + field + `(?:: | = ) *)[^\s"'\\\[{][^\s"]*`), only: unlikeProse},
		// A Secret's data as Go prints it.
		{re: regexp.MustCompile(`(\bData: ?map\[string\]\[\](?:byte|uint8)\{)(?:[^{}]|\{[^{}]*\})+`)},
		{re: regexp.MustCompile(`(\bData: ?map\[)(?:[^\s\[\]]+:\[[\d ]*\] ?)+`)},
		{re: regexp.MustCompile(`(\bStringData: ?map\[string\]string\{)[^}]+`)},
	}

	secretKind = regexp.MustCompile(`\bkind[\\"]*:[\s\\"]*Secret(?:List)?\b`)
	// These apply to a text that matches secretKind: the data of a Secret in JSON and in YAML.
	secretData = []pattern{
		{re: regexp.MustCompile(`("(?:data|stringData)":\s*\{)(?:[^}"]|"(?:[^"\\]|\\.)*"?)+`)},
		{re: regexp.MustCompile(`(\\"(?:data|stringData)\\+":\s*\{)[^}]+`)},
		{re: regexp.MustCompile(`(?m)(^(?:data|stringData):\r?\n +).*(?:\n +.*)*`)},
	}
)

type pattern struct {
	re *regexp.Regexp
	// only, if set, says whether the part to remove is a credential.
	only func(value string) bool
	// then is the end of the match, which is put back.
	then string
}

func (p pattern) apply(s string) string {
	var b strings.Builder
	done := 0
	for _, m := range p.re.FindAllStringSubmatchIndex(s, -1) {
		start, end := m[3], m[1]
		if p.only == nil || p.only(s[start:end]) {
			b.WriteString(s[done:start] + Redacted + p.then)
			done = end
		}
	}
	if done == 0 {
		return s
	}
	return b.String() + s[done:]
}

// unlikeProse tells "password: hunter22" from "failed to get token: connection refused".
func unlikeProse(value string) bool {
	value = strings.TrimRight(value, ".,:;)")
	return len(value) >= 20 || len(value) >= 6 && strings.ContainsAny(value, "0123456789!@#$%^&*+")
}

func redactPatterns(s string) string {
	lower, hinted := strings.ToLower(s), false
	for _, hint := range hints {
		hinted = hinted || strings.Contains(lower, hint)
	}
	if !hinted {
		return s
	}
	if secretKind.MatchString(s) {
		for _, p := range secretData {
			s = p.apply(s)
		}
	}
	for _, p := range patterns {
		s = p.apply(s)
	}
	return s
}
