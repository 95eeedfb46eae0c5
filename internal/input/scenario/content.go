package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// JSON returns the content as one JSON value.
func (c Content) JSON(here Place) (data []byte, err error) {
	data = c.inline
	if c.Text != "" {
		data, err = yamlfile.Read(here.Path(c.Text), yamlfile.MaxSize)
	}
	if err == nil {
		data, err = kyaml.YAMLToJSON(data)
	}
	if err != nil {
		return nil, here.Errorf("%v", yamlfile.Explain(err))
	}
	return data, nil
}

// Objects returns the Kubernetes objects in the content. They may lack names.
func (c Content) Objects(here Place) (objects []*unstructured.Unstructured, err error) {
	if c.Text != "" {
		objects, err = manifest.Read(here.Path(c.Text))
	} else {
		objects, err = c.inlineObjects(here)
	}
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s holds no object", c.Name())
	}
	if err != nil {
		return nil, here.Errorf("%v", err)
	}
	return objects, nil
}

func (c Content) inlineObjects(here Place) ([]*unstructured.Unstructured, error) {
	data, err := c.JSON(here)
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
