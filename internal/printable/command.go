package printable

import (
	"fmt"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Command returns one printable line that a shell reads back as exactly these arguments.
func Command(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if Line(arg) == arg {
			words[i] = shellescape.Quote(arg)
			continue
		}
		// Plain quotes would carry the offending bytes to the terminal; $'...' spells them out.
		var b strings.Builder
		for _, c := range []byte(arg) {
			if c < ' ' || c > '~' || strings.IndexByte(`'\[`, c) >= 0 {
				fmt.Fprintf(&b, `\%03o`, c)
			} else {
				b.WriteByte(c)
			}
		}
		words[i] = "$'" + b.String() + "'"
	}
	return strings.Join(words, " ")
}
