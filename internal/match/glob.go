package match

import (
	"regexp"
	"strings"

	"github.com/gobwas/glob"
)

// Glob reports whether a text fits a pattern, in which * stands for any characters, ? for one, and [a-z] for one of a set. With
// separators, * and ? stand for none of those. A pattern that is not valid fits nothing.
func Glob(pattern, text string, separators ...rune) bool {
	compiled, err := glob.Compile(pattern, separators...)
	return err == nil && compiled.Match(text)
}

// ValidGlob reports whether Glob understands a pattern.
func ValidGlob(pattern string) bool {
	_, err := glob.Compile(pattern)
	return err == nil
}

// StarsOnly turns a text in which only * is special into a pattern for Glob.
func StarsOnly(text string) string {
	parts := stars.Split(text, -1)
	for i := range parts {
		parts[i] = glob.QuoteMeta(parts[i])
	}
	return strings.Join(parts, "*")
}

var stars = regexp.MustCompile(`\*+`)
