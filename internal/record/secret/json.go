package secret

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/printable"
)

// JSON redacts a JSON document value by value, so that it stays JSON. One with no secret is returned as it is.
func (r *Redactor) JSON(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var document any
	if !json.Valid(raw) || decoder.Decode(&document) != nil {
		return printable.JSON(r.String(string(raw)))
	}
	w := walker{redactor: r}
	document = w.value(document, false)
	if !w.changed {
		return raw
	}
	return printable.JSON(document)
}

// Object returns an object's content without secrets, and may change the object. A Secret's values become digests under
// key, so that they can be compared and not guessed.
func (r *Redactor) Object(object *unstructured.Unstructured, key string) map[string]any {
	data, _, _ := unstructured.NestedStringMap(object.Object, "data")
	content := (&walker{redactor: r}).object(object.Object, false)
	if hidden, ok := content["data"].(map[string]any); ok && isSecret(object) {
		for name, value := range data {
			digest := hmac.New(sha256.New, []byte(key))
			digest.Write([]byte(value))
			hidden[r.String(name)] = fmt.Sprintf("%s:digest-%.4x]", markStart, digest.Sum(nil))
		}
	}
	return content
}

type walker struct {
	redactor *Redactor
	changed  bool
}

// value redacts one JSON value. inSecret says that it is, or is part of, a Kubernetes Secret or a patch for one.
func (w *walker) value(v any, inSecret bool) any {
	switch v := v.(type) {
	case string:
		return w.text(v)
	case json.Number:
		if marked, _ := w.redactor.mark(v.String(), false); marked == Redacted || aMark.MatchString(marked) {
			return w.hide(v.String())
		}
	case []any:
		for i := range v {
			v[i] = w.value(v[i], inSecret)
		}
	case map[string]any:
		return w.object(v, inSecret)
	}
	return v
}

func (w *walker) object(object map[string]any, inSecret bool) map[string]any {
	// An audit entry names the resource apart from the body, which may be a patch with no kind.
	ref, _ := object["objectRef"].(map[string]any)
	inSecret = inSecret || object["kind"] == "Secret" || object["kind"] == "SecretList" || ref["resource"] == "secrets"
	name, _ := object["name"].(string)
	clean := make(map[string]any, len(object))
	for key, v := range object {
		nested, isObject := v.(map[string]any)
		switch {
		case inSecret && (key == "data" || key == "stringData" || key == "value" || strings.HasSuffix(key, "/last-applied-configuration")),
			key == "value" && isCredential(name), // an environment variable
			!isObject && isCredential(key):
			v = w.hide(v)
		case key == "token" && nested["id"] != nil: // as Keystone takes one
			nested["id"] = w.hide(nested["id"])
		}
		if text, isText := v.(string); isText && (key == "name" || key == "namespace" || key == "generateName") {
			clean[key] = w.redactor.Identifier(text)
			w.changed = w.changed || clean[key] != text
			continue
		}
		clean[w.text(key)] = w.value(v, inSecret)
	}
	return clean
}

func isCredential(name string) bool {
	lower := strings.ToLower(name)
	return lower == "authorization" || hinted(lower, fieldHints) && credentialField.MatchString(lower)
}

func (w *walker) text(s string) string {
	clean := w.redactor.word(s)
	w.changed = w.changed || clean != s
	return clean
}

// hide replaces every string in v and keeps its shape.
func (w *walker) hide(v any) any {
	switch v := v.(type) {
	case string:
		if v != "" {
			w.changed = true
			return Redacted
		}
	case []any:
		for i := range v {
			v[i] = w.hide(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = w.hide(v[key])
		}
	}
	return v
}
