// Package manifest reads Kubernetes objects from YAML and JSON files.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/telltale/telltale/internal/input/yamlfile"
	"github.com/telltale/telltale/internal/printable"
)

// MaxSize is the size of the largest file. The largest bundles of CRDs in use have under 10 MiB.
const MaxSize = 32 << 20

// Read returns the objects in a file, or in the .yaml, .yml and .json files of a folder.
func Read(path string) ([]*unstructured.Unstructured, error) {
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			extension := filepath.Ext(entry.Name())
			if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) && entry.Name() != "kustomization"+extension {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	var all []*unstructured.Unstructured
	for _, file := range files {
		data, err := yamlfile.Read(file, MaxSize)
		if err != nil {
			return nil, err
		}
		objects, err := Parse(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

// Parse returns the objects in a file's content. A List gives its items.
func Parse(data []byte) (objects []*unstructured.Unstructured, err error) {
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	// To YAML a lone CR ends a line too. The splitter does not know that, and would lose every document but the first.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), len(text))
	for number := 1; ; number++ {
		var raw runtime.RawExtension
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects, checkNothingDropped(text)
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, yamlfile.Explain(err))
		}
		if len(raw.Raw) == 0 {
			continue
		}
		decoded, _, err := unstructured.UnstructuredJSONScheme.Decode(raw.Raw, nil, nil)
		if runtime.IsMissingKind(err) {
			err = errors.New("it has no kind") // the library's own message quotes the object, which may be a Secret
		}
		if err != nil {
			return nil, fmt.Errorf("document %d is not a Kubernetes object: %w", number, err)
		}
		switch decoded := decoded.(type) {
		case *unstructured.Unstructured:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
}

// checkNothingDropped returns an error if the decoder has passed over a part of the text. Of
// a YAML document it reads only the first value, so JSON objects after a comment would be lost.
func checkNothingDropped(text string) error {
	values := json.NewDecoder(strings.NewReader(text))
	err := values.Decode(new(json.RawMessage))
	for err == nil {
		err = values.Decode(new(json.RawMessage))
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		err := decoder.Decode(new(yaml.Node))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w; a file holds either YAML documents with --- between them, or JSON objects and nothing else", err)
		}
	}
}

// As converts an object.
func As[T any](object *unstructured.Unstructured) (*T, error) {
	value := new(T)
	if err := kjson.Unmarshal(printable.JSON(object.Object), value); err != nil { // whose errors name the field
		return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return value, nil
}

// OfKind converts the objects of one kind, and passes over the rest.
func OfKind[T any](objects []*unstructured.Unstructured, kind string) ([]*T, error) {
	var typed []*T
	for _, object := range objects {
		if object.GetKind() != kind {
			continue
		}
		value, err := As[T](object)
		if err != nil {
			return nil, err
		}
		typed = append(typed, value)
	}
	return typed, nil
}

// CRDs returns the CustomResourceDefinitions in a file or folder, which must have one.
func CRDs(path string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	objects, err := Read(path)
	if err != nil {
		return nil, err
	}
	crds, err := OfKind[apiextensionsv1.CustomResourceDefinition](objects, "CustomResourceDefinition")
	if err == nil && len(crds) == 0 {
		err = fmt.Errorf("%s holds no CustomResourceDefinition", path)
	}
	return crds, err
}
