// Package condition compiles the CEL expressions of a scenario, finds out what they read, and shows those values when one fails.
package condition

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"

	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// variable is one that a condition can read.
type variable struct {
	kind  *cel.Type
	value func(View) any
}

func of[T any](kind *cel.Type, value func(View) T) variable {
	return variable{kind, func(v View) any { return value(v) }}
}

func listOf[T any](value func(View) []T) variable {
	return list(cel.ObjectType(reflect.TypeFor[T]().String()), value)
}

// list is never nil, which would be shown as null.
func list[T any](item *cel.Type, value func(View) []T) variable {
	return of(cel.ListType(item), func(v View) []T {
		if all := value(v); all != nil {
			return all
		}
		return []T{}
	})
}

var effectsType = cel.MapType(cel.StringType, cel.IntType)

var variables = map[string]variable{
	"object": {cel.DynType, func(v View) any {
		if o := v.Object(); o != nil {
			return o
		}
		return types.NullValue
	}},
	"objects": list(cel.DynType, View.Objects), "events": listOf(View.Events), "audit": listOf(View.Audit), "calls": listOf(View.Calls),
	"since": of(cel.DoubleType, View.Since), "fired": of(cel.IntType, View.Fired),
	"done": of(cel.BoolType, View.Done), "gone": of(cel.BoolType, View.Gone), "told": of(cel.BoolType, View.Told),
	"failures": list(cel.StringType, View.Failures), "effects": of(effectsType, View.Effects), "violations": listOf(View.Violations),
	"log": of(cel.StringType, View.Log), "kept": of(cel.MapType(cel.StringType, cel.DynType), View.Kept),
}

// items are the types of the lists' items, and their parts.
var items = []reflect.Type{
	reflect.TypeFor[Event](), reflect.TypeFor[AuditEntry](), reflect.TypeFor[Call](), reflect.TypeFor[Violation](),
	reflect.TypeFor[ObjectRef](), reflect.TypeFor[ResourceRef](), reflect.TypeFor[ResponseStatus](),
}

// Condition is a compiled expression.
type Condition struct {
	compiled *workload.Condition
	reads    []route
	compared []comparison
}

// Compile compiles the expression of a key.
func Compile(key, expression string) (*Condition, error) {
	return finish(workload.CompileWith(key, expression, suggest, declarations()...))
}

// CompileValue is Compile for an expression of any type.
func CompileValue(key, expression string) (*Condition, error) {
	return finish(workload.CompileValue(key, expression, suggest, declarations()...))
}

func declarations() []cel.EnvOption {
	native := []any{ext.ParseStructTag("json")}
	for _, item := range items {
		native = append(native, item)
	}
	declarations := []cel.EnvOption{ext.NativeTypes(native...),
		cel.Function("count", cel.MemberOverload("effects_count", []*cel.Type{effectsType, cel.StringType}, cel.IntType, cel.BinaryBinding(count)))}
	for name, v := range variables {
		declarations = append(declarations, cel.Variable(name, v.kind))
	}
	return declarations
}

func finish(compiled *workload.Condition, err error) (*Condition, error) {
	if err != nil {
		return nil, err
	}
	reads, compared := routesOf(compiled.AST.NativeRep().Expr())
	return &Condition{compiled, reads, compared}, nil
}

func count(effects, pattern ref.Val) ref.Val {
	all, ok := effects.Value().(Effects)
	if !ok {
		return types.NewErr("only effects can count")
	}
	return types.Int(all.Count(string(pattern.(types.String))))
}

var unknownName = regexp.MustCompile(`^(undeclared reference to|undefined field) '([^']*)'`)

// suggest adds the nearest name to CEL's refusal of one.
func suggest(message string) string {
	m := unknownName.FindStringSubmatch(message)
	if m == nil {
		return message
	} else if m[1] != "undefined field" {
		functions := []string{"all", "contains", "count", "endsWith", "exists", "exists_one", "filter", "has", "map", "matches", "quantity", "size", "startsWith"}
		return yamlfile.Unknown("name", m[2], append(slices.Sorted(maps.Keys(variables)), functions...))
	}
	var fields []string
	for _, item := range items {
		for field := range item.Fields() {
			if name := field.Tag.Get("json"); name != m[2] {
				fields = append(fields, name)
			}
		}
	}
	return yamlfile.Unknown("field", m[2], fields)
}

// Reads reports whether it reads a variable.
func (c *Condition) Reads(name string) bool {
	return slices.ContainsFunc(c.reads, func(r route) bool { return r[0] == name })
}

// Holds evaluates the condition. If it cannot be evaluated yet, for example because a field is missing, it does not hold, and whyNot
// says why.
func (c *Condition) Holds(view View) (holds bool, whyNot string, err error) {
	return c.compiled.Eval(bind(view))
}

// Value evaluates an expression of any type to a JSON value. If it has none yet, whyNot says so.
func (c *Condition) Value(view View) (value any, whyNot string, err error) {
	result, whyNot, err := c.compiled.Value(bind(view))
	if result == nil {
		return nil, whyNot, err
	}
	converted, err := result.ConvertToNative(types.JSONValueType)
	if err != nil {
		return nil, "", fmt.Errorf("a value of type %s cannot be kept: %w", result.Type().TypeName(), err)
	}
	err = kjson.Unmarshal(printable.JSON(converted.(*structpb.Value).AsInterface()), &value) // which keeps whole numbers whole
	return value, "", err
}

func bind(view View) map[string]any {
	values := map[string]any{}
	for name, v := range variables {
		values[name] = func() any { return v.value(view) }
	}
	return values
}

// Comparison is a text with which a condition compares a field.
type Comparison struct {
	// Field is a path such as objects[].kind.
	Field, Text string
}

// Comparisons lists the texts that the condition compares with fields.
func (c *Condition) Comparisons() (all []Comparison) {
	for _, compared := range c.compared {
		all = append(all, Comparison{strings.ReplaceAll(strings.Join(compared.route, "."), "."+each, "[]"), compared.text})
	}
	return all
}

// KeysOf lists the keys that the condition reads from a variable that is a map. For effects, they are the patterns that it counts.
func (c *Condition) KeysOf(variable string) (keys []string) {
	for _, r := range c.reads {
		if len(r) >= 2 && r[0] == variable && r[1] != each {
			keys = append(keys, r[1])
		}
	}
	return keys
}

// ReadsNothing reports whether its value is a constant.
func (c *Condition) ReadsNothing() bool { return len(c.reads) == 0 }
