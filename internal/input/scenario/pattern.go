package scenario

import (
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/match"
)

// Pattern names objects by a kind and, after a space, a name or a namespace and a name. A * stands for any part of those.
type Pattern string

var patternForm = regexp.MustCompile(`^[A-Z][A-Za-z0-9]* ([^\s/\[\\]+/)?[^\s/\[\\]+$`)

// Valid reports whether it has that form.
func (p Pattern) Valid() bool { return patternForm.MatchString(string(p)) }

// Kind is the first word.
func (p Pattern) Kind() string {
	kind, _, _ := strings.Cut(string(p), " ")
	return kind
}

// Matches reports whether it names an object. One with no namespace yet may get any.
func (p Pattern) Matches(o *unstructured.Unstructured) bool {
	kind, target, _ := strings.Cut(string(p), " ")
	namespace, name := path.Split(target)
	named, placed := match.Glob(name, o.GetName()), match.Glob(namespace, o.GetNamespace()+"/")
	return kind == o.GetKind() && named && (namespace == "" || o.GetNamespace() == "" || placed)
}

// Target is the rest: a name, or a namespace and a name.
func (p Pattern) Target() string { return strings.TrimPrefix(string(p), p.Kind()+" ") }

// Check refuses a pattern that is set and not Valid.
func (p Pattern) Check(here Place) error {
	if p != "" && !p.Valid() {
		return here.Errorf("an object is named by its kind and its name, as in \"Secret login\" or \"Pod shop/web-*\", not %q", p)
	}
	return nil
}
