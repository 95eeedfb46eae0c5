package workload

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The limits of a condition. The cost is the apiserver's own limit for one CEL expression.
const (
	maxCost    = 1_000_000
	maxLength  = 4096
	maxNesting = 32
)

// Condition is a compiled CEL expression that is true or false.
type Condition struct {
	// AST is the checked expression.
	AST *cel.Ast

	key     string
	program cel.Program
}

// Compile compiles a workload's done.
func Compile(expression string) (*Condition, error) {
	return CompileWith("done", expression, nil, cel.Variable("object", cel.MapType(cel.StringType, cel.DynType)))
}

// IsTrue reports whether a done is just "true", which stands for objects that have no status.
func (c *Condition) IsTrue() bool { return strings.TrimSpace(c.AST.Source().Content()) == "true" }

// CompileWith compiles the expression of a key, with its own variables. explain, if set, may improve a message of CEL's.
func CompileWith(key, expression string, explain func(string) string, declarations ...cel.EnvOption) (*Condition, error) {
	c, err := CompileValue(key, expression, explain, declarations...)
	if err != nil {
		return nil, err
	}
	if out := c.AST.OutputType(); !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("%s must be true or false, but is of type %s", key, out)
	}
	return c, nil
}

// CompileValue is CompileWith for an expression of any type.
func CompileValue(key, expression string, explain func(string) string, declarations ...cel.EnvOption) (*Condition, error) {
	env, err := cel.NewEnv(append([]cel.EnvOption{
		ext.Strings(), ext.Encoders(), library.Quantity(),
		cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(maxLength), cel.ParserRecursionLimit(maxNesting),
	}, declarations...)...)
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		if explain != nil {
			first.Message = explain(first.Message)
		}
		if first.Location.Line() < 1 {
			return nil, fmt.Errorf("%s: %s", key, first.Message)
		}
		return nil, fmt.Errorf("%s, at its line %d, column %d: %s", key, first.Location.Line(), first.Location.Column()+1, first.Message)
	}
	program, err := env.Program(ast, cel.CostLimit(maxCost))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return &Condition{ast, key, program}, nil
}

// Holds evaluates a done on an object.
func (c *Condition) Holds(object *unstructured.Unstructured) (holds bool, whyNot string, err error) {
	return c.Eval(map[string]any{"object": object.Object})
}

// Eval evaluates the condition. If it cannot be evaluated yet, for example because a field is missing, it does not hold, and whyNot
// says why. An error means that it can never be evaluated on these values.
func (c *Condition) Eval(variables map[string]any) (holds bool, whyNot string, err error) {
	value, whyNot, err := c.Value(variables)
	if value == nil {
		return false, whyNot, err
	}
	holds, ok := value.Value().(bool)
	if !ok {
		return false, "", fmt.Errorf("%s must be true or false, but is of type %s", c.key, value.Type().TypeName())
	}
	return holds, "", nil
}

// Value is Eval for an expression of any type. The value is nil if there is a whyNot or an error.
func (c *Condition) Value(variables map[string]any) (value ref.Val, whyNot string, err error) {
	value, _, err = c.program.Eval(variables)
	if errors.As(err, &interpreter.EvalCancelledError{}) {
		return nil, "", fmt.Errorf("%s costs more than the limit of %d", c.key, maxCost)
	} else if err != nil {
		return nil, err.Error(), nil
	}
	return value, "", nil
}
