package accept

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
)

// layouts are files in which « and » enclose what is to be added.
var layouts = map[string]string{
	"no key":             "# mine\nkind:   Workload # why\n\napply: ['a.yaml']\n# accepted:\n«accepted:\n  tells.a: later\n  tells.b: later\n»",
	"no last line break": "kind: Workload«\naccepted:\n  tells.a: later\n  tells.b: later\n»",
	"a literal at last":  "kind: Workload\ndone: |\n  a\n  # b\n«accepted:\n  tells.a: later\n  tells.b: later\n»",
	"document markers":   "---\nkind: Workload\n«accepted:\n  tells.a: later\n  tells.b: later\n»...\n# end\n",
	"an empty document":  "kind: Workload\n«accepted:\n  tells.a: later\n  tells.b: later\n»---\n",
	"an indented root":   "  kind: Workload\n«  accepted:\n    tells.a: later\n    tells.b: later\n»",
	"entries": "accepted:\n    tells.z: é # so\n    churn.y: >\n      long\n      # text\n    # churn.x: gone\n«    tells.a: later\n    tells.b: later\n»" +
		"\n# the kind\nkind: Workload\n",
	"entries at the end": "kind: Workload\n\"accepted\": &known\n  tells.z: x\n«  tells.a: later\n  tells.b: later\n»\n# end\n",
	"an empty key":       "accepted: # none\n«  tells.a: later\n  tells.b: later\n»kind: Workload\n",
	"empty braces":       "accepted: {«\"tells.a\": \"later\", \"tells.b\": \"later\"»} # none\nkind: Workload\n",
	"braces":             "kind: Workload\naccepted: {tells.y: it's #1 }\n , tells.z: 'é }'«, \"tells.a\": \"later\", \"tells.b\": \"later\"» }\n",
	"braces on lines":    "accepted: {\n  tells.z: x«,» # so\n«  \"tells.a\": \"later\",\n  \"tells.b\": \"later\"\n»}\n",
	"a trailing comma":   "accepted: {\n  tells.z: x, # so\n«  \"tells.a\": \"later\",\n  \"tells.b\": \"later\",\n»}\n",
	"JSON":               "{\n\t\"kind\": \"Workload\",\n\t\"apply\": [\"a\\\"]\"]«,\n\t\"accepted\": {\"tells.a\": \"later\", \"tells.b\": \"later\"}»\n}\n",
	"JSON on one line":   `{"name":"é","accepted":{"tells.z":"x"«, "tells.a": "later", "tells.b": "later"»},"kind":"Workload"}`,
}

func before(layout string) (text string) {
	for part := range strings.SplitSeq(layout, "»") {
		kept, _, _ := strings.Cut(part, "«")
		text += kept
	}
	return text
}

func TestOnlyTheEntriesAreAdded(t *testing.T) {
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			check := func(save func(string) string) {
				got, err := insert([]byte(save(before(layout))), []string{"tells.a", "tells.b"}, "later")
				g.Expect(string(got), err).To(Equal(save(strings.NewReplacer("«", "", "»", "").Replace(layout))))
			}
			check(func(text string) string { return text })
			if strings.Contains(before(layout), "\n") {
				check(func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") })
			}
			for _, charset := range byteOrderMarks {
				check(func(text string) string {
					encoded, _ := charset.NewEncoder().String(text)
					return encoded
				})
			}
		})
	}
}

func TestANullGivesWayToTheEntries(t *testing.T) {
	for text, want := range map[string]string{
		"accepted: ~ # none\nname: a\n":   "accepted: # none\n  tells.a: later\nname: a\n",
		"accepted: null":                  "accepted:\n  tells.a: later\n",
		"accepted:":                       "accepted:\n  tells.a: later\n",
		`{"accepted": null, "name": "a"}`: `{"accepted": {"tells.a": "later"}, "name": "a"}`,
	} {
		got, err := insert([]byte(text), []string{"tells.a"}, "later")
		NewWithT(t).Expect(string(got), err).To(Equal(want))
	}
}

func TestAnyReasonStaysText(t *testing.T) {
	g := NewWithT(t)
	for _, why := range []string{"see #12: it's \"so\"", "true", "12", "*a", "one\nkind: two", "a\\b } 🙂", strings.Repeat("long ", 100) + "text"} {
		for _, text := range []string{"name: a\n", `{"name": "a"}`} {
			got, err := insert([]byte(text), []string{"tells.a@b"}, why)
			g.Expect(err).NotTo(HaveOccurred())
			var file struct{ Accepted map[string]string }
			g.Expect(yaml.Unmarshal(got, &file)).To(Succeed())
			g.Expect(file.Accepted).To(Equal(map[string]string{"tells.a@b": why}))
		}
	}
}

func TestWhatWouldChangeAnotherValueIsRefused(t *testing.T) {
	for _, text := range []string{"a: &a {tells.z: x}\naccepted: *a\n", "accepted: &a {tells.z: x}\nb: *a\n", "<<: {accepted: {tells.z: x}}\n", "---\n---\nname: a\n"} {
		_, err := insert([]byte(text), []string{"tells.a"}, "later")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("lines to add yourself")), text)
	}
}

func FuzzInsert(f *testing.F) {
	for _, layout := range layouts {
		f.Add(before(layout))
	}
	f.Fuzz(func(t *testing.T, text string) {
		var file struct{ Accepted map[string]string }
		if got, err := insert([]byte(text), []string{"tells.a"}, "later"); err == nil && (yaml.Unmarshal(got, &file) == nil && file.Accepted["tells.a"] != "later") {
			t.Errorf("%q lacks the entry", got)
		}
	})
}
