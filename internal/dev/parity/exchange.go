package main

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

//go:embed testdata
var recorded embed.FS

// exchange is a request and what the real service answered. Order matters.
type exchange struct {
	Case     string   `json:"case"`
	Request  request  `json:"request"`
	Response response `json:"response"`
	// Shortened says that the fake gives only the first line of the error's message.
	Shortened bool `json:"shortened,omitempty"`
	// Some is the path of a list of which the fake returns only a subset. Nothing else is compared.
	Some string `json:"some,omitempty"`
}

// request can use a cloud's variables, as ${name}, in its path, its headers and its body.
type request struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    json.RawMessage   `json:"body,omitempty"`
	Text    string            `json:"text,omitempty"` // a body that is not JSON
	// Keep names a variable that is set to the id of the first resource in the answer.
	Keep string `json:"keep,omitempty"`
	// Ordered says that the order of the answer's list counts.
	Ordered bool `json:"ordered,omitempty"`
}

type response struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    any               `json:"body"` // decoded JSON, or else the text
}

func recordings(service string) (exchanges []exchange, err error) {
	data, err := recorded.ReadFile("testdata/" + service + ".json")
	if err != nil {
		return nil, fmt.Errorf("name keystone or neutron: %w", err)
	}
	if err := json.Unmarshal(data, &exchanges); err != nil {
		return nil, fmt.Errorf("reading the recordings: %w", err)
	}
	return exchanges, nil
}

func save(path string, exchanges []exchange) error {
	var lines []string
	for _, e := range exchanges {
		lines = append(lines, encode(e))
	}
	return os.WriteFile(path, []byte("[\n"+strings.Join(lines, ",\n")+"\n]\n"), 0o644)
}

func encode[T any](value T) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(text.String())
}

func (r response) String() string { return encode(r) }

// compare describes how the fake's answer differs from the real one. It is empty if they agree.
func (e exchange) compare(genuine, fake response) string {
	want, got := genuine.normal().String(), fake.normal().String()
	if e.Shortened {
		want = laterLines.ReplaceAllString(want, `"`)
	}
	if e.Some != "" {
		all, some := gjson.Get(want, e.Some).Array(), gjson.Get(got, e.Some).Array()
		if len(some) > 0 && !slices.ContainsFunc(some, func(one gjson.Result) bool {
			return !slices.ContainsFunc(all, func(other gjson.Result) bool { return other.Raw == one.Raw })
		}) {
			return ""
		}
	}
	if want == got {
		return ""
	}
	return fmt.Sprintf("real      %s\n  fake      %s", want, got)
}

var (
	laterLines = regexp.MustCompile(`\\n[^"]*"`)
	addresses  = regexp.MustCompile(`127\.0\.0\.1:\d+`)
	ids        = regexp.MustCompile(`\b[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b|fa:16:3e(:[0-9a-f]{2}){3}`)
	times      = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
)

// normal keeps the headers that clients read, and blanks what differs between any two runs: ports, ids, times, tokens,
// addresses that are drawn at random, revisions, and the order of lists.
func (r response) normal() response {
	headers := map[string]string{}
	for name, value := range r.Headers {
		name = http.CanonicalHeaderKey(name)
		switch name {
		case "Content-Type", "Location", "Www-Authenticate":
			headers[name] = normalText(value)
		case "X-Subject-Token":
			headers[name] = "<token>"
		}
	}
	return response{r.Status, headers, normalValue("", r.Body)}
}

func normalText(text string) string {
	text = addresses.ReplaceAllString(text, "<address>")
	return times.ReplaceAllString(ids.ReplaceAllString(text, "<id>"), "<time>")
}

func normalValue(key string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			fields[key] = normalValue(key, field)
		}
		delete(fields, "standard_attr_id")
		if fields["is_default"] == false { // only some replies have it
			delete(fields, "is_default")
		}
		if fields["device_owner"] == "network:router_interface" {
			fields["status"] = "<set by an agent>"
		}
		return fields
	case []any:
		list := []any{}
		for _, element := range value {
			list = append(list, normalValue(key, element))
		}
		slices.SortFunc(list, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
		return list
	case string:
		if key == "audit_ids" {
			return "<audit id>"
		} else if strings.HasSuffix(key, "ip_address") && strings.HasPrefix(value, "198.1") {
			return "<external address>"
		}
		return normalText(value)
	default:
		if key == "revision_number" {
			return "<revision>"
		}
		return value
	}
}
