package secret

import (
	"regexp"
	"strings"
)

// This file decides whether a value that is found in a text is surely a secret there.

var (
	// plainWord matches a password such as "postgres", which is also the name of an image, a user or a port.
	plainWord = regexp.MustCompile(`^[a-z]{1,13}$`)
	// credentialLabel matches the end of a text after which a word can only be a credential.
	credentialLabel = regexp.MustCompile(`(?i)(pass|pwd|secret|token|credential)\w*\W{1,6}(value\W{1,4})?$|://[^\s:/@]*:$`)
)

// nameCredential is Name for a value of a Secret. guessed says that only its looks suggest a credential.
func (r *Redactor) nameCredential(name, value string, guessed bool) {
	r.mu.Lock()
	if r.names[value] == "" {
		if r.guessed == nil {
			r.guessed, r.plain = map[string]bool{}, map[string]bool{}
		}
		r.guessed[name], r.plain[name] = guessed, plainWord.MatchString(value) && !credentialKey.MatchString(value)
	}
	r.mu.Unlock()
	r.Name(name, value)
}

// surestPlace returns where a secret's mark is in a marked text, from its first place on, and whether it may be no secret there.
func (r *Redactor) surestPlace(marked, name string, first int) (place int, doubtful bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if !r.plain[name] {
		return first, r.guessed[name]
	}
	const labelLength = 100
	for place = first; ; {
		if credentialLabel.MatchString(marked[max(place-labelLength, 0):place]) {
			return place, false
		}
		next := strings.Index(marked[place+1:], markStart+":"+name+"]")
		if next < 0 {
			return first, true
		}
		place += 1 + next
	}
}
