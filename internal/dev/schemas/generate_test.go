// Package schemas generates the JSON schemas in schemas/ from the Go types that the files are read into. The keys come from yaml tags,
// the descriptions from comments, and the enumerations from the code's own lists. Run make docs to write them.
package schemas

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/rule"
	"github.com/telltale/telltale/internal/trial/step"
)

var update = flag.Bool("update", false, "rewrite the files in schemas/")

const root = "../../../"

func schemaPath(name string) string { return root + "schemas/" + name + ".schema.json" }

func TestTheSchemasAreCurrent(t *testing.T) {
	gen := newGenerator(t)
	for name, s := range map[string]schema{"subject": gen.subject(), "workload": gen.workload(), "scenario": gen.scenario()} {
		loosen(s)
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		gen.Expect(encoder.Encode(s)).To(Succeed())
		if *update {
			gen.Expect(os.WriteFile(schemaPath(name), text.Bytes(), 0o644)).To(Succeed())
		}
		stored, err := os.ReadFile(schemaPath(name))
		gen.Expect(string(stored), err).To(Equal(text.String()), "run make docs")
	}
}

// schema is a JSON schema, or a part of one. The library's own type cannot hold a list of types.
type schema = map[string]any

// at returns the schema of a value inside another. The path has keys joined by dots, with * for the items of a list or a map.
func at(s schema, path string) schema {
	for key := range strings.SplitSeq(path, ".") {
		var inner any
		switch {
		case key != "*":
			inner = s["properties"].(schema)[key]
		case s["items"] != nil:
			inner = s["items"]
		default:
			inner = s["additionalProperties"]
		}
		if inner == nil {
			panic(fmt.Sprintf("the Go types have no key %s of the path %s", key, path))
		}
		s = inner.(schema)
	}
	return s
}

// constrain adds keywords to the schemas at some paths.
func constrain(s schema, byPath map[string]schema) {
	for path, keywords := range byPath {
		maps.Copy(at(s, path), keywords)
	}
}

// loosen allows what the readers allow beyond the Go types: any scalar for a free text, and null for a key that is not required.
func loosen(s schema) {
	if s["type"] == "string" && s["pattern"] == nil && s["enum"] == nil && s["const"] == nil {
		s["type"] = []string{"string", "number", "boolean"}
	}
	required, _ := s["required"].([]string)
	properties, _ := s["properties"].(schema)
	for key, property := range properties {
		loosen(property.(schema))
		if !slices.Contains(required, key) {
			allowNull(property.(schema))
		}
	}
	if values, ok := s["additionalProperties"].(schema); ok {
		loosen(values)
		if values["required"] == nil {
			allowNull(values)
		}
	}
	if items, ok := s["items"].(schema); ok {
		loosen(items)
	}
	choices, _ := s["oneOf"].([]schema)
	for _, choice := range choices {
		loosen(choice)
	}
}

func allowNull(s schema) {
	switch types := s["type"].(type) {
	case string:
		s["type"] = []string{types, "null"}
	case []string:
		s["type"] = slices.Concat(types, []string{"null"})
	}
	if values, ok := s["enum"].([]any); ok {
		s["enum"] = slices.Concat(values, []any{nil})
	}
}

const (
	duration = `\+?(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+`
	// timePattern matches what time.ParseDuration takes, if it is positive.
	timePattern = "^" + duration + "$"
)

var (
	slug      = schema{"type": []string{"string", "integer", "boolean"}, "maxLength": 100, "pattern": "^[a-z0-9]+(-[a-z0-9]+)*$"}
	notEmpty  = schema{"minLength": 1}
	condition = schema{"minLength": 1, "maxLength": 4096}
	exitCode  = schema{"minimum": 0, "maximum": 255}
)

func enum[T ~string](names ...T) schema {
	var values []any
	for _, name := range names {
		if !slices.Contains(values, any(name)) {
			values = append(values, name)
		}
	}
	return schema{"enum": values}
}

func required(keys ...string) schema { return schema{"required": keys} }

type generator struct {
	*WithT
	// comments has those of the types and their fields, by their full names.
	comments map[string]string
}

func newGenerator(t *testing.T) generator {
	gen, r := generator{WithT: NewWithT(t)}, &jsonschema.Reflector{}
	for _, dir := range []string{"../../input", "../../trial/step"} {
		gen.Expect(r.AddGoComments(reflect.TypeFor[generator]().PkgPath(), dir, jsonschema.WithFullComment())).To(Succeed())
	}
	gen.comments = r.CommentMap
	return gen
}

// comment returns the comment of a type, or of one of its fields, with subject in place of the Go name with which it begins.
func (gen generator) comment(t reflect.Type, field, subject string) string {
	name, goName := t.PkgPath()+"."+t.Name(), t.Name()
	if field != "" {
		name, goName = name+"."+field, field
	}
	rest, ok := strings.CutPrefix(strings.Join(strings.Fields(gen.comments[name]), " "), goName)
	gen.Expect(ok).To(BeTrue(), "%s needs a comment that begins with its name, for editors to show", name)
	return subject + rest
}

func keyOf(field reflect.StructField) (key string, optional bool) {
	key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return key, strings.Contains(options, "omitempty")
}

// reflect returns the schema of a struct, with no key required yet.
func (gen generator) reflect(t reflect.Type) (s schema) {
	r := &jsonschema.Reflector{
		FieldNameTag: "yaml", Anonymous: true, DoNotReference: true, RequiredFromJSONSchemaTags: true, Mapper: special,
		LookupComment: func(t reflect.Type, name string) string {
			if name == "" {
				return ""
			}
			field, _ := t.FieldByName(name)
			key, _ := keyOf(field)
			return gen.comment(t, name, key)
		},
	}
	data, err := json.Marshal(r.ReflectFromType(t))
	gen.Expect(err).NotTo(HaveOccurred())
	gen.Expect(json.Unmarshal(data, &s)).To(Succeed())
	return s
}

// special returns the schema of a type that is not written as its Go type suggests, and nil for any other.
func special(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[scenario.Time]():
		return &jsonschema.Schema{Type: "string", Pattern: timePattern}
	case reflect.TypeFor[scenario.Pattern]():
		return &jsonschema.Schema{Type: "string", Pattern: `^[A-Z][A-Za-z0-9]* \S+$`}
	case reflect.TypeFor[scenario.Content]():
		return &jsonschema.Schema{Extras: schema{"type": []string{"string", "number", "boolean", "object", "array"}, "minLength": 1}}
	case reflect.TypeFor[step.CommandLine]():
		return &jsonschema.Schema{Extras: schema{"type": []string{"string", "number", "boolean", "array"}, "minLength": 1, "items": schema{"type": "string"}}}
	case reflect.TypeFor[yaml.Node]():
		return &jsonschema.Schema{Type: "object"}
	}
	return nil
}

// file returns the schema of a kind of file.
func (gen generator) file(t reflect.Type, kind, description string, requiredKeys ...string) schema {
	s := gen.reflect(t)
	s["title"], s["description"] = "telltale "+strings.ToLower(kind), description
	s["$comment"] = "Generated from the Go types by make docs. Do not edit."
	s["required"] = append([]string{"apiVersion", "kind"}, requiredKeys...)
	constrain(s, map[string]schema{"apiVersion": {"const": subjectfile.APIVersion}, "kind": {"const": kind}})
	return s
}

func (gen generator) subject() schema {
	s := gen.file(reflect.TypeFor[subjectfile.File](), "Subject", "A program to check. Paths are relative to the file.")
	constrain(s, map[string]schema{
		"suite":            enum(slices.Sorted(maps.Keys(conformance.Catalog(catalog.Suites())))...),
		"fixedPorts.*":     {"minimum": 1, "maximum": 65535},
		"rbac.rules.*":     required("verbs"),
		"webhook":          required("port", "path"),
		"webhook.port":     {"type": []string{"integer", "string"}, "minimum": 1, "maximum": 65535, "pattern": `^([0-9]+|\$\{PORT_[1-9][0-9]?\})$`},
		"webhook.path":     {"pattern": "^/"},
		"expectedFailures": {"propertyNames": schema{"pattern": "^[a-z-]+/[a-z0-9-]+$"}},
	})
	return s
}

// workloadKeys constrains the keys that a workload and a scenario share.
func workloadKeys() map[string]schema {
	return map[string]schema{
		"name":                   slug,
		"subject":                notEmpty,
		"given.*":                notEmpty,
		"apply.*":                notEmpty,
		"update.*":               {"type": []string{"string", "object"}, "minLength": 1},
		"update.*.call":          {"pattern": "^(GET|POST|PUT|PATCH|DELETE) /"},
		"samples.*":              notEmpty,
		"ignore.*":               notEmpty,
		"done":                   {"maxLength": condition["maxLength"]},
		"pods.*.exitCode":        exitCode,
		"pods.*.after":           {"pattern": "^(" + duration + "|" + workload.Never + ")$", "default": "1s"},
		"pods.*.exec.*.exitCode": exitCode,
		"services":               {"maxProperties": 10, "propertyNames": schema{"pattern": "^[a-z][a-z0-9]{0,30}(-[a-z0-9]{1,30}){0,3}$"}},
		"services.*":             required("command", "url"),
		"services.*.command":     {"minItems": 1},
		"services.*.setup.*":     {"minItems": 1},
		"services.*.url":         {"pattern": `^[a-z][a-z0-9+.-]*://(127\.0\.0\.1|localhost):\$\{PORT_[1-9][0-9]?\}`},
		"within.tell":            {"pattern": timePattern, "default": scenario.Seconds(workload.DefaultTell)},
		"within.recover":         {"pattern": timePattern, "default": scenario.Seconds(workload.DefaultRecover)},
		"accepted":               {"propertyNames": schema{"pattern": `^([a-z0-9-]+/)?(` + strings.Join(rule.Names(), "|") + `)\.`}},
	}
}

func (gen generator) workload() schema {
	s := gen.file(reflect.TypeFor[workload.File](), workload.Kind, "What telltale sweep does to a controller. Paths are relative to the file.", "subject", "apply")
	constrain(s, workloadKeys())
	at(s, "apply")["minItems"] = 1
	return s
}

func (gen generator) scenario() schema {
	s := gen.file(reflect.TypeFor[scenario.File](), scenario.Kind, "Requirements of your own, as steps. Paths are relative to the file.", "subject", "requirements")
	var steps []schema
	for _, t := range step.Types() {
		steps = append(steps, gen.step(t))
	}
	constrain(s, workloadKeys())
	constrain(s, map[string]schema{
		"follow.*":               notEmpty,
		"requirements":           {"minItems": 1, "maxItems": scenario.MaxRequirements},
		"requirements.*":         required("id", "says", "steps"),
		"requirements.*.id":      slug,
		"requirements.*.says":    notEmpty,
		"requirements.*.usual.*": notEmpty,
		"requirements.*.rules.*": enum(rule.Names()...),
		"requirements.*.steps":   {"minItems": 1, "maxItems": scenario.MaxSteps},
		"requirements.*.steps.*": {"oneOf": steps},
	})
	return s
}

// step returns the schema of one kind of step. It refuses the keys of all others.
func (gen generator) step(t reflect.Type) schema {
	s, first := gen.reflect(t), t.Field(0)
	name, _ := keyOf(first)
	delete(s, "$schema")
	s["title"] = name
	value := "The value"
	if first.Name == "Name" {
		value = "The name"
	}
	at(s, name)["description"] = gen.comment(t, "", "This step") + " " + gen.comment(t, first.Name, value)
	if at(s, name)["type"] == "string" {
		maps.Copy(at(s, name), notEmpty)
	}
	var requiredKeys []string
	for _, field := range reflect.VisibleFields(t) {
		key, optional := keyOf(field)
		if key == "" || key == "-" {
			continue
		}
		if !optional {
			requiredKeys = append(requiredKeys, key)
		}
		maps.Copy(at(s, key), stepKeys()[key])
	}
	s["required"] = requiredKeys
	if t == reflect.TypeFor[step.Inject]() {
		constrain(at(s, name), faultKeys())
	}
	return s
}

// stepKeys constrains the keys of steps, in whichever step they are.
func stepKeys() map[string]schema {
	return map[string]schema{
		"expect":   condition,
		"always":   condition,
		"never":    condition,
		"until":    condition,
		"rejected": condition,
		"keep":     condition,
		"as":       notEmpty,
		"exitCode": exitCode,
		"subject":  enum("start", "kill", "restart"),
		"await":    enum(step.Milestones()...),
		"submit":   enum(append(record.Phases(), record.Remake, step.GivenOnly)...),
		"spec":     enum(append(step.SpecStages(), step.DryRun)...),
		"phase":    enum(record.AllPhases()...),
		"fault": {"oneOf": []schema{
			{"required": []string{"status"}, "properties": schema{"status": schema{"type": "integer"}}},
			{"required": []string{"effect"}, "properties": schema{"effect": schema{"type": "string"}}},
		}},
	}
}

func faultKeys() map[string]schema {
	var effects, anyCase []string
	for _, kind := range fault.Kinds() {
		if !kind.Upgrades { // which needs the earlier build of a sweep
			effects = append(effects, kind.Name)
		}
	}
	for _, method := range scenario.Methods {
		var letters string
		for _, letter := range method {
			letters += "[" + string(letter) + strings.ToLower(string(letter)) + "]"
		}
		anyCase = append(anyCase, letters)
	}
	return map[string]schema{
		"verb":     enum(scenario.Verbs...),
		"effect":   enum(effects...),
		"method":   {"pattern": "^(" + strings.Join(anyCase, "|") + ")$", "examples": scenario.Methods},
		"resource": notEmpty,
		"service":  notEmpty,
		"target":   notEmpty,
		"path":     {"pattern": "^/"},
		"nth":      {"minimum": 1},
		"times":    {"minimum": 1},
		"status":   {"minimum": 400, "maximum": 599},
		"by":       {"default": "1s"},
	}
}
