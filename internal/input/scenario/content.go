package scenario

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kyaml "sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// Content is the value of a key that either names a file or holds its content, as a mapping or a list.
type Content struct {
	// Text is the value if that is a single one: a path, or a word that the step knows.
	Text string
	// inline is the content as YAML.
	inline []byte
}

// UnmarshalYAML keeps a mapping or a list as text, so that it is later read exactly as a file would be.
func (c *Content) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind == yaml.ScalarNode {
		c.Text = node.Value
		return nil
	}
	c.inline, err = yaml.Marshal(withoutAliases(node))
	return err
}

// withoutAliases returns a copy of a node that can stand alone. The size of the result has been checked with the whole file.
func withoutAliases(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return withoutAliases(node.Alias)
	}
	whole := *node
	whole.Anchor, whole.Content = "", nil
	for _, inner := range node.Content {
		whole.Content = append(whole.Content, withoutAliases(inner))
	}
	return &whole
}

// Name says where the content is, for messages.
func (c Content) Name() string { return cmp.Or(c.Text, "the step") }

// JSON returns the content as one JSON value. A file is read as kubectl reads it. Inline content is read as the rest of the scenario
// is, where words such as off and no are texts.
func (c Content) JSON(here Place) (data []byte, err error) {
	if c.Text != "" {
		data, err = readOneValue(here.Path(c.Text))
	} else {
		var value any
		err = yaml.Unmarshal(c.inline, &value)
		if err == nil {
			data, err = json.Marshal(value)
		}
	}
	if err != nil {
		return nil, here.Errorf("%s: %v", c.Name(), yamlfile.Explain(err))
	}
	return data, nil
}

func readOneValue(path string) (json.RawMessage, error) {
	data, err := yamlfile.Read(path, yamlfile.MaxSize)
	if err != nil {
		return nil, err
	}
	documents, value := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(data)), json.RawMessage("null")
	for {
		var next json.RawMessage
		switch err := documents.Decode(&next); {
		case errors.Is(err, io.EOF):
			return value, nil
		case err != nil:
			return nil, err
		case len(next) == 0 || string(next) == "null": // it has only comments
		case string(value) != "null":
			return nil, errors.New("it has more than one document")
		default:
			value = next
		}
	}
}

// Objects returns the Kubernetes objects in the content. They may lack names.
func (c Content) Objects(here Place) (objects []*unstructured.Unstructured, err error) {
	if c.Text != "" {
		objects, err = manifest.Read(here.Path(c.Text))
	} else {
		objects, err = c.inlineObjects()
	}
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s holds no object", c.Name())
	}
	if err != nil {
		return nil, here.Errorf("%v", err)
	}
	return objects, nil
}

func (c Content) inlineObjects() ([]*unstructured.Unstructured, error) {
	data, err := kyaml.YAMLToJSON(c.inline) // as in a file
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	if json.Unmarshal(data, &items) == nil {
		data = nil
		for _, item := range items {
			data = append(data, item...)
		}
	}
	return manifest.Parse(data)
}

// WholeObjects is Objects for ones that are to be written, and so need names.
func (c Content) WholeObjects(here Place) ([]*unstructured.Unstructured, error) {
	objects, err := c.Objects(here)
	if err != nil {
		return nil, err
	}
	return objects, here.File.reader.CheckObjects(here.path, c.Name(), objects)
}
