package secret

import (
	"regexp"
	"strings"

	"github.com/telltale/telltale/internal/printable"
)

// This file learns the credentials that a program is started with. They are hidden, and Find does not report them.

// notSecret matches booleans, short numbers and paths, which are the values of settings such as USE_TOKEN or --tls-key.
var notSecret = regexp.MustCompile(`^(?i:true|false|yes|no|on|off|none|null|unknown|enabled|disabled|\d{1,5})$|^\.{0,2}/[\w./-]*$|\$[{(]`)

// Setting learns the credentials in a variable, a flag or a file, by what its name and its structure say.
func (r *Redactor) Setting(name, value string) {
	for _, credential := range credentials(name, value, 1) {
		r.addSetting(credential)
	}
}

// Passed is Setting for a variable from the user's own environment, whose value is hidden unless its name says that it is public.
func (r *Redactor) Passed(name, value string) {
	r.Setting(name, value)
	if len(value) >= minSecret && !publicKey.MatchString(strings.Join(printable.Words(name), " ")) {
		r.addSetting(value)
	}
}

// Arguments is Setting for a command line, whose flags may be --name=value or --name value.
func (r *Redactor) Arguments(args []string) {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case joined && !strings.Contains(name, " "):
			r.Setting(name, value)
		case i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !strings.HasPrefix(arg, "-"):
			r.Setting(args[i-1], arg)
		default:
			r.Setting("", arg)
		}
	}
}

func (r *Redactor) addSetting(value string) {
	if !notSecret.MatchString(value) {
		r.register("", value, wordy.MatchString(value))
	}
}
