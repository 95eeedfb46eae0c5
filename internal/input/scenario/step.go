package scenario

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/yamlfile"
)

// The words that stand for several faults or objects, and what can be done to the subject.
const (
	All     = "all"
	Applied = "applied"

	Start   = "start"
	Kill    = "kill"
	Restart = "restart"
)

// maxTime is the longest time that a step may name.
const maxTime = 10 * time.Minute

// Step has one key that says what it does, and that key's options.
type Step struct {
	Apply   string `yaml:"apply,omitempty"`
	Update  string `yaml:"update,omitempty"`
	Patch   any    `yaml:"patch,omitempty,flow" json:"-"`
	Delete  string `yaml:"delete,omitempty"`
	Fault   *Fault `yaml:"fault,omitempty,flow"`
	Lift    string `yaml:"lift,omitempty"`
	Subject string `yaml:"subject,omitempty"`
	Watch   string `yaml:"watch,omitempty"`
	Wait    Time   `yaml:"wait,omitempty"`
	Expect  string `yaml:"expect,omitempty"`
	Always  string `yaml:"always,omitempty"`
	Never   string `yaml:"never,omitempty"`

	Of     Pattern `yaml:"of,omitempty"`
	As     string  `yaml:"as,omitempty"`
	Until  string  `yaml:"until,omitempty"`
	Within Time    `yaml:"within,omitempty"`
	For    Time    `yaml:"for,omitempty"`
	Grace  Time    `yaml:"grace,omitempty"`

	// Key is the one that says what it does.
	Key string `yaml:"-"`
	// Objects are those of the file that it names, with their variables still in place.
	Objects []*unstructured.Unstructured `yaml:"-"`
	// JSON is the Patch.
	JSON json.RawMessage `yaml:"-" json:",omitempty"`
}

// options has those of each kind of step.
var options = map[string][]string{
	"apply": {"within"}, "update": {"within"}, "patch": {"of", "within"}, "delete": {"within"}, "fault": {"as"}, "lift": nil, "subject": nil,
	"watch": nil, "wait": {"until"}, "expect": {"within"}, "always": {"for", "grace"}, "never": {"for", "grace"},
}

// Time is a duration as it is written.
type Time string

// Or returns the duration, or the usual one if none is written.
func (t Time) Or(usual time.Duration) time.Duration {
	if d, err := time.ParseDuration(string(t)); err == nil {
		return d
	}
	return usual
}

func (t Time) check(here place) error {
	if d := t.Or(0); t != "" && (d <= 0 || d > maxTime) {
		return here.errorf("%s must be a time with a unit, above zero and up to %.0fm, such as 10s, not %q", here.path[len(here.path)-1], maxTime.Minutes(), t)
	}
	return nil
}

// Expression is the step's condition, if it has one.
func (s Step) Expression() string { return cmp.Or(s.Expect, s.Always, s.Never, s.Until) }

// Patience is the most time that the step itself asks for.
func (s Step) Patience() time.Duration {
	return s.Wait.Or(0) + s.Within.Or(0) + s.For.Or(0) + s.Grace.Or(0)
}

// keys lists those that a step, or a fault, has a value for.
func keys[T Step | Fault](value *T) (set []string) {
	for field, v := range reflect.ValueOf(value).Elem().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "-" && !v.IsZero() {
			set = append(set, key)
		}
	}
	return set
}

// read checks a step by itself, and reads in its file.
func (s *Step) read(here place) error {
	for _, key := range []string{"expect", "always", "never", "until"} {
		if here.file.reader.Tagged(here.at(key).path) {
			return here.at(key).errorf("%s begins with a !, which YAML would drop: put the condition in single quotes", key)
		}
	}
	set := keys(s)
	if len(set) == 0 || !slices.Contains(slices.Collect(maps.Keys(options)), set[0]) {
		return here.errorf("a step needs one of %s, with a value", strings.Join(slices.Sorted(maps.Keys(options)), ", "))
	}
	s.Key = set[0]
	for _, key := range set[1:] {
		if _, step := options[key]; step {
			return here.at(key).errorf("%s and %s are two steps: begin each with a dash", s.Key, key)
		} else if !slices.Contains(options[s.Key], key) {
			return here.at(key).errorf("%s does not go with %s, which takes %s", key, s.Key, cmp.Or(strings.Join(options[s.Key], " and "), "no other key"))
		}
	}
	return cmp.Or(s.Wait.check(here.at("wait")), s.Within.check(here.at("within")), s.For.check(here.at("for")), s.Grace.check(here.at("grace")),
		s.Of.check(here.at("of")), s.readValue(here.at(s.Key)))
}

func (s *Step) readValue(here place) (err error) {
	switch {
	case s.Apply+s.Update != "", s.Delete != "" && s.Delete != Applied && !Pattern(s.Delete).Valid():
		s.Objects, err = here.file.reader.Objects(here.path, s.Apply+s.Update+s.Delete)
	case s.Patch != nil:
		if s.JSON, err = json.Marshal(s.Patch); err != nil || !strings.ContainsRune("{[", rune(s.JSON[0])) {
			return here.errorf("patch must be a mapping with text for keys, which is merged, or a list of JSON Patch operations")
		}
	case s.Fault != nil:
		return s.Fault.read(here)
	case s.Subject != "" && !slices.Contains([]string{Start, Kill, Restart}, s.Subject):
		return here.errorf("%s", yamlfile.Unknown("action", s.Subject, []string{Start, Kill, Restart}))
	case s.Always+s.Never != "" && s.For == "":
		return here.errorf("%s needs for, the time for which it is to be so", s.Key)
	}
	return err
}
