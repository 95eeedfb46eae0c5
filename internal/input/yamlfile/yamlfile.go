// Package yamlfile reads the YAML files that users write, and refuses a wrong one with the file, the place and the
// nearest valid name.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxSize is the size of the largest file that is read.
const MaxSize = 1 << 20

const (
	// maxNodes bounds the values in a file after its aliases are expanded.
	maxNodes = 200_000
	maxDepth = 32
)

// Read returns the content of a regular file of at most limit bytes.
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return ReadFrom(path, file, limit)
}

// ReadFrom is Read for what is open already. name is for messages.
func ReadFrom(name string, r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(data) > limit {
		err = fmt.Errorf("%s: the file is larger than the limit of %d MiB", name, limit>>20)
	}
	return data, err
}

// Document is a decoded file, which can give an error its line and column.
type Document struct {
	name  string
	lines []string
	root  *yaml.Node
	nodes int
}

// uses says what to do with each kind of file.
var uses = map[string]string{
	"Workload": "this is a workload, which telltale sweep takes",
	"Scenario": "this is a scenario, which telltale run --scenario takes",
	"Subject":  "this is a subject file, which a workload, a scenario or telltale run --subject names",
}

// Decode fills the struct that into points to from a file with one document. name is for messages. If kind is set, a file of
// another kind is refused as that, and not for its keys.
func Decode[T any](name, kind string, data []byte, into *T) (*Document, error) {
	d := &Document{name: name, lines: strings.Split(string(data), "\n")}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("%s: %s", name, strings.TrimPrefix(Explain(err).Error(), "yaml: "))
		}
		if root := document.Content[0]; root.ShortTag() == "!!null" {
			continue
		} else if d.root != nil {
			return nil, d.at(root, "a second document begins here; the file must hold one")
		}
		d.root = document.Content[0]
	}
	if d.root == nil {
		return nil, fmt.Errorf("%s: the file is empty", name)
	}
	if value, key := d.find([]string{"kind"}); kind != "" && key.Value == "kind" && value.Kind == yaml.ScalarNode && value.Value != kind {
		return nil, d.at(key, "%s", strings.TrimSuffix(fmt.Sprintf("kind must be %s, not %q: %s", kind, value.Value, uses[value.Value]), ": "))
	}
	if err := d.DecodeNode(d.root, "the file", into); err != nil {
		return nil, err
	}
	return d, nil
}

// DecodeNode fills what into points to from a part of the document that was kept as a yaml.Node. what names the part in messages.
func (d *Document) DecodeNode(node *yaml.Node, what string, into any) error {
	d.nodes = 0 // the whole document has been within the limit
	if err := d.check(node, reflect.TypeOf(into), what, 0); err != nil {
		return err
	}
	if err := node.Decode(into); err != nil {
		return fmt.Errorf("%s: %s", d.name, strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
	}
	return nil
}

// causes maps the errors of YAML parsers that name no cause to their usual causes.
var causes = map[string]string{
	"cannot start any token":                      "a tab in the indentation, or an unquoted value that begins with @, % or `",
	"are not allowed in this context":             `a wrong indentation, or an unquoted value with ": " in it`,
	"alphabetic or numeric character":             "an unquoted value that begins with !, & or *",
	"did not find expected comment or line break": "an unquoted value that begins with !, | or >",
	"did not find expected key":                   "a wrong indentation, or a value that begins with a quote or a bracket and is not quoted as a whole",
}

// Explain adds the usual causes to such an error. The line is not quoted, since it may hold a secret.
func Explain(err error) error {
	for end, cause := range causes {
		if strings.HasSuffix(err.Error(), end) {
			return fmt.Errorf("%w: %s", err, cause)
		}
	}
	return err
}

func (d *Document) at(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d:%d: %s", d.name, node.Line, node.Column, fmt.Sprintf(format, args...))
}

// Errorf returns an error placed at a path of keys and list indexes, or as near to it as the file goes.
func (d *Document) Errorf(path []string, format string, args ...any) error {
	_, place := d.find(path)
	return d.at(place, format, args...)
}

// Tagged reports whether the text at a path begins with a ! that is not quoted. YAML drops that, with the word after it.
func (d *Document) Tagged(path []string) bool {
	node, key := d.find(path)
	if node.Kind != yaml.ScalarNode || key.Value != path[len(path)-1] {
		return false
	} else if node.Style&yaml.TaggedStyle != 0 {
		return node.Tag != "!!str"
	}
	line := []rune(d.lines[min(node.Line, len(d.lines))-1]) // of a ! alone, the parser keeps only the place
	return strings.HasPrefix(string(line[min(node.Column-1, len(line)):]), "! ")
}

// find returns the value at a path, or the last on the way there, and its key or else itself.
func (d *Document) find(path []string) (node, place *yaml.Node) {
	node, place = d.root, d.root
	for _, step := range path {
		if node.Kind == yaml.AliasNode {
			node = node.Alias
		}
		parent := node
		for i, child := range parent.Content {
			if parent.Kind == yaml.SequenceNode && fmt.Sprint(i) == step {
				node, place = child, child
			} else if parent.Kind == yaml.MappingNode && i%2 == 0 && child.Value == step {
				node, place = parent.Content[i+1], child
			}
		}
		if node == parent {
			break
		}
	}
	return node, place
}

// check compares a node's shape with the type that it is to fill.
func (d *Document) check(node *yaml.Node, t reflect.Type, what string, depth int) error {
	d.nodes++
	if d.nodes > maxNodes || depth > maxDepth {
		return d.at(node, "the file has more than %d values or %d levels once its aliases are expanded", maxNodes, maxDepth)
	}
	if node.Kind == yaml.AliasNode {
		return d.check(node.Alias, t, what, depth+1)
	}
	if node.ShortTag() == "!!null" {
		return nil
	}
	kind := t.Kind()
	hasKeys := node.Kind == yaml.MappingNode && len(Keys(t)) > 0 // a type that reads itself may only add a shorter form
	if t == reflect.TypeFor[yaml.Node]() || reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()) && !hasKeys {
		kind = reflect.Interface
	}
	switch kind {
	case reflect.Interface: // any value will do, within the limits
		for _, inner := range node.Content {
			if err := d.check(inner, t, what, depth+1); err != nil {
				return err
			}
		}
	case reflect.Pointer:
		return d.check(node, t.Elem(), what, depth)
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return d.at(node, "%s must be a list, such as [a, b]", what)
		}
		for _, item := range node.Content {
			if item.ShortTag() == "!!null" {
				return d.at(item, "%s has an empty item; quote it if it is meant as text", what)
			}
			if err := d.check(item, t.Elem(), "each item of "+what, depth+1); err != nil {
				return err
			}
		}
	case reflect.Map, reflect.Struct:
		return d.checkMapping(node, t, what, depth)
	default:
		if node.Kind != yaml.ScalarNode {
			return d.at(node, "%s must be a single value; quote it if it is text with \": \", [ or {", what)
		}
		if t.Kind() == reflect.Int && node.ShortTag() != "!!int" {
			return d.at(node, "%s must be a whole number without quotes, not %q", what, node.Value)
		}
	}
	return nil
}

func (d *Document) checkMapping(node *yaml.Node, t reflect.Type, what string, depth int) error {
	if node.Kind != yaml.MappingNode {
		return d.at(node, "%s must be a mapping of keys to values", what)
	}
	fields := Keys(t)
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		field, known := fields[key.Value]
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			field = reflect.SliceOf(t)
		case key.ShortTag() == "!!merge":
			field = t
		case t.Kind() == reflect.Map:
			field = t.Elem()
		case !known:
			return d.at(key, "%s", Unknown("key", key.Value, slices.Sorted(maps.Keys(fields))))
		}
		if err := d.check(value, field, key.Value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Keys returns the keys that a struct has in a file, with their types.
func Keys(t reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if key, option, _ := strings.Cut(field.Tag.Get("yaml"), ","); option == "inline" {
				maps.Copy(keys, Keys(field.Type))
			} else if key != "" && key != "-" {
				keys[key] = field.Type
			}
		}
	}
	return keys
}
