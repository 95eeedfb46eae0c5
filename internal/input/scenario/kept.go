package scenario

import (
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// This file has the values that a step keeps for later ones.

var (
	keptName      = regexp.MustCompile(`^[A-Za-z]\w*$`)
	keptReference = regexp.MustCompile(`\$\{kept\.([^}\s]*)\}`)
)

// Keep notes that the present step keeps a value, under the name that its key as gives.
func (c *Checker) Keep(name string) error {
	if !keptName.MatchString(name) {
		return c.At("as").Errorf("as must be a name of letters, digits and underscores, such as firstPod, not %q", name)
	}
	c.Kept = append(c.Kept, name)
	return nil
}

// CheckReferences refuses each ${kept.NAME} in a text whose value no earlier step keeps. key is that of the text.
func (c *Checker) CheckReferences(key, text string) error {
	var names []string
	for _, m := range keptReference.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return c.checkKept(c.At(key), names)
}

func (c *Checker) checkKept(here Place, names []string) error {
	for _, name := range names {
		if !slices.Contains(c.Kept, name) {
			return here.Errorf("no earlier step keeps this: %s", yamlfile.Unknown("value", name, c.Kept))
		}
	}
	return nil
}

// Kept has the values by their names. Each is a JSON value.
type Kept map[string]any

// Text returns a value as it is if it is a text, and otherwise as JSON.
func (k Kept) Text(name string) string {
	if text, ok := k[name].(string); ok {
		return text
	}
	return string(printable.JSON(k[name]))
}

// Expand replaces each ${kept.NAME} in a text.
func (k Kept) Expand(text string) string {
	return keptReference.ReplaceAllStringFunc(text, func(found string) string { return k.Text(keptReference.FindStringSubmatch(found)[1]) })
}

// Fill replaces each ${kept.NAME} in the texts of a JSON value, in place where it can. A text that is nothing but one becomes the
// value itself, so that a number stays a number.
func (k Kept) Fill(value any) any {
	return workload.RewriteTexts(value, func(text string) any {
		if m := keptReference.FindStringSubmatch(text); m != nil && m[0] == text {
			return runtime.DeepCopyJSONValue(k[m[1]])
		}
		return k.Expand(text)
	})
}
