package secret

import (
	"regexp"
	"slices"
	"strings"
)

// field matches the end of the name of a field that holds a credential. secretName and tokenTTL do not match.
const field = `(?:password|passwd|passphrase|secret|token|` +
	`(?:api|private|secret|access|storage|account|encryption|signing|license|master|auth)[_-]?key|key-data|[_-](?:pass|pwd|pat|dsn))`

var (
	credentialField = regexp.MustCompile(field + `$`)

	aMark = regexp.MustCompile(`^\[REDACTED:[^\]]*\]$`)

	fieldHints = []string{"passw", "passphrase", "secret", "token", "key", "_pass", "-pass", "pwd", "_pat", "-pat", "dsn"}

	// Each pattern's first group is kept and the rest of the match is removed.
	patterns = []pattern{
		{hints: []string{"private key"}, re: regexp.MustCompile(`(?s)()-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(?:-----END [A-Z0-9 ]*PRIVATE KEY-----|$)`)},
		{hints: []string{"eyj"}, re: regexp.MustCompile(`()\beyJ[\w-]{6,}\.[\w-]{6,}\.[\w-]*`)},
		{hints: []string{"authorization"}, re: regexp.MustCompile(`(?i)(authorization[\\"]*[:=][\s\[\\"]*(?:bearer|basic)\s+)[\w.~+/=-]+`)},
		{hints: []string{"bearer"}, re: regexp.MustCompile(`(?i)(\bbearer\s+)[\w.~+/=-]+`), only: unlikeProse},
		{hints: []string{"-token"}, re: regexp.MustCompile(`(?i)(\bx-(?:auth|subject|service)-token[\\"]*[:=]\s*(?:\[\]string\{|\[)??[\\"]*)[\w.~+/=-]+`)},
		{hints: []string{"@"}, re: regexp.MustCompile(`(://[^\s:/@"]*:)[^\s/@"]+@`), then: "@"},
		// Quoted values: as in JSON, as in JSON inside a string, and in single quotes.
		{hints: fieldHints, re: regexp.MustCompile(`(?i)(` + field + `["']?\s*[:=]\s*\[?")(?:[^"\\]|\\.)+`), only: unlikeError},
		{hints: fieldHints, re: regexp.MustCompile(`(?i)(` + field + `(?:\\+")?\s*[:=]\s*\[?\\+")(?:[^"\\]|\\\\\\"|\\+[^"\\])+`)},
		{hints: fieldHints, re: regexp.MustCompile(`(?i)(` + field + `["']?\s*[:=]\s*u?')[^']+`), only: unlikeError},
		// A flag and its value in a printed list of arguments.
		{hints: fieldHints, re: regexp.MustCompile(`(?i)(["']--?[\w-]*` + field + `\\*["'],? ?\\*["'])[^"'\\-][^"'\\]*`)},
		// Bare values: in a query or flag, in a Go struct, on a line of YAML or INI, and in a sentence.
		{hints: fieldHints, re: regexp.MustCompile(`(?i)(` + field + `=)[^\s"'\\&\[{][^\s"&]*`)},
		{hints: fieldHints, re: regexp.MustCompile(`(?i)((?:^|\s)--[\w-]*` + field + ` +)[^\s"'\[-]\S*`), only: unlikeProse},
		{hints: fieldHints, re: regexp.MustCompile(`(?i)((?:^|[\s{\[,])\w*` + field + `:)[^\s"'\\\[\]{},][^\s}\]]*`)},
		{hints: fieldHints, re: regexp.MustCompile(`(?im)(^[ \t-]*[\w.-]*` + field + `(?:: | = ) *)[^\s"'\[{|>]\S*\r?$`)},
		{hints: fieldHints, re: regexp.MustCompile(`(?i)(` + field + `(?:: | = ) *)[^\s"'\\\[{][^\s"]*`), only: unlikeProse},
		// A Secret's data as Go prints it.
		{hints: []string{"map["}, re: regexp.MustCompile(`(\bData: ?map\[string\]\[\](?:byte|uint8)\{)(?:[^{}]|\{[^{}]*\})+`)},
		{hints: []string{"map["}, re: regexp.MustCompile(`(\bData: ?map\[)(?:[^\s\[\]]+:\[[\d ]*\] ?)+`)},
		{hints: []string{"map["}, re: regexp.MustCompile(`(\bStringData: ?map\[string\]string\{)[^}]+`)},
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
	// hints are lower-case words of which a match needs one. Looking for them is far cheaper than matching.
	hints []string
	re    *regexp.Regexp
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
		if start > 0 && strings.HasPrefix(s[start-1:], markStart) || aMark.MatchString(s[start:end]) {
			continue
		}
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

// unlikeProse distinguishes "password: hunter22" from "failed to get token: connection refused".
func unlikeProse(value string) bool {
	value = strings.TrimRight(value, ".,:;)")
	return len(value) >= 20 || len(value) >= 6 && strings.ContainsAny(value, "0123456789!@#$%^&*+")
}

// unlikeError tells a quoted credential from the quoted error in: failed to get secret: "secrets is forbidden: no such role".
func unlikeError(value string) bool {
	return len(strings.Fields(value)) < 4 || !strings.Contains(value, ": ") || strings.ContainsAny(value, "{=\n") || strings.Contains(value, `\n`)
}

func hinted(lower string, hints []string) bool {
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

func redactPatterns(s string) string {
	lower := strings.ToLower(s)
	if strings.Contains(s, "Secret") && secretKind.MatchString(s) {
		for _, p := range secretData {
			s = p.apply(s)
		}
	}
	for _, p := range patterns {
		if hinted(lower, p.hints) {
			s = p.apply(s)
		}
	}
	return s
}

var keyLine = regexp.MustCompile(`(?:^|\s)(?:[A-Za-z0-9+/]{64,}|[A-Za-z0-9+/]+=+)\s*$|^\s*[A-Za-z0-9+/]*\s*$`)

// keyTracker follows a PEM private key through a log, where each of its lines is an entry.
type keyTracker struct{ open bool }

// inside says whether line, which is the log's next, is part of a key's body.
func (k *keyTracker) inside(line string) bool {
	if strings.Contains(line, "PRIVATE KEY-----") {
		k.open = strings.LastIndex(line, "-----BEGIN") > strings.LastIndex(line, "-----END")
		return false
	}
	return k.open && keyLine.MatchString(line)
}
