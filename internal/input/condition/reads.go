package condition

import (
	"maps"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
)

// This file finds out what an expression reads.

// route leads from a variable through fields to a value. each stands for every item of a list or a map.
type route []string

const each = "\x00"

func (r route) to(field string) route {
	if r == nil {
		return nil
	}
	return append(slices.Clip(r), field)
}

// tracer collects routes. Its scope has those of the variables, and of the names that macros bind.
type tracer struct {
	found    *[]route
	compared *[]comparison
	scope    map[string]route
}

// comparison is a text with which an expression compares the value at a route.
type comparison struct {
	route route
	text  string
}

func routesOf(e ast.Expr) (found []route, compared []comparison) {
	t := tracer{&found, &compared, map[string]route{}}
	for name := range variables {
		t.scope[name] = route{name}
	}
	t.use(e)
	return found, compared
}

// use notes that the values of expressions are read.
func (t tracer) use(all ...ast.Expr) {
	for _, e := range all {
		t.note(t.trace(e))
	}
}

func (t tracer) note(r route) {
	if r != nil && !slices.ContainsFunc(*t.found, func(other route) bool { return slices.Equal(r, other) }) {
		*t.found = append(*t.found, r)
	}
}

// trace returns the route that an expression stands for, if it is one, and notes what else it reads.
func (t tracer) trace(e ast.Expr) route {
	switch e.Kind() {
	case ast.IdentKind:
		return t.scope[e.AsIdent()]
	case ast.SelectKind:
		return t.trace(e.AsSelect().Operand()).to(e.AsSelect().FieldName())
	case ast.CallKind:
		return t.call(e.AsCall())
	case ast.ComprehensionKind:
		return t.loop(e.AsComprehension())
	case ast.ListKind:
		t.use(e.AsList().Elements()...)
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			t.use(entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	}
	return nil
}

func (t tracer) call(c ast.CallExpr) route {
	args := c.Args()
	if c.IsMemberFunction() {
		args = slices.Insert(slices.Clone(args), 0, c.Target())
	}
	if slices.Contains([]string{operators.Equals, operators.NotEquals, operators.In}, c.FunctionName()) {
		for i, side := range args {
			read := t.trace(side)
			t.note(read)
			for _, text := range literalTexts(args[1-i]) {
				*t.compared = append(*t.compared, comparison{read, text})
			}
		}
		return nil
	}
	if c.FunctionName() == "orValue" {
		t.use(args[1])
		return t.trace(args[0])
	}
	if !slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect, "count"}, c.FunctionName()) {
		t.use(args...)
		return nil
	}
	if args[1].Kind() == ast.LiteralKind {
		if key, ok := args[1].AsLiteral().Value().(string); ok {
			return t.trace(args[0]).to(key)
		}
	}
	t.use(args[1])
	return t.trace(args[0]).to(each)
}

// loop is what a macro expands to. What filter returns has the route of what it was given.
func (t tracer) loop(c ast.ComprehensionExpr) route {
	over, inner, before := t.trace(c.IterRange()), tracer{t.found, t.compared, maps.Clone(t.scope)}, len(*t.found)
	inner.scope[c.IterVar()] = over.to(each)
	step := c.LoopStep()
	filters := c.AccuInit().Kind() == ast.ListKind && step.Kind() == ast.CallKind && step.AsCall().FunctionName() == operators.Conditional &&
		step.AsCall().Args()[1].AsCall().Args()[1].AsList().Elements()[0].Kind() == ast.IdentKind
	if filters {
		inner.use(step.AsCall().Args()[0])
		return over
	}
	inner.use(c.AccuInit(), step, c.Result())
	if len(*t.found) == before && !slices.ContainsFunc(*t.found, func(r route) bool { return over != nil && r[0] == over[0] }) {
		t.note(over)
	}
	return nil
}

// literalTexts returns the texts that an expression spells out, alone, in a list or in optional.of.
func literalTexts(e ast.Expr) (texts []string) {
	var parts []ast.Expr
	switch {
	case e.Kind() == ast.LiteralKind:
		if text, ok := e.AsLiteral().Value().(string); ok {
			return []string{text}
		}
	case e.Kind() == ast.ListKind:
		parts = e.AsList().Elements()
	case e.Kind() == ast.CallKind && e.AsCall().FunctionName() == "optional.of":
		parts = e.AsCall().Args()
	}
	for _, part := range parts {
		texts = append(texts, literalTexts(part)...)
	}
	return texts
}
