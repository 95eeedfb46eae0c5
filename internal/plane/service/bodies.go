package service

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
)

// peek returns the beginning of a body that is no stream, and leaves it to be read again.
func peek(body *io.ReadCloser, header http.Header) []byte {
	if kind := header.Get("Content-Type"); header.Get("Upgrade") != "" || strings.Contains(kind, "stream") || strings.Contains(kind, "grpc") {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(*body, maxBody)) // whoever reads on meets the error again
	*body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(data), *body), *body}
	return data
}

// overheard is a body whose beginning is looked at once it has all passed through.
type overheard struct {
	io.ReadCloser
	hear func([]byte)
	data []byte
}

func (o *overheard) Read(buffer []byte) (int, error) {
	n, err := o.ReadCloser.Read(buffer)
	if o.data = append(o.data, buffer[:min(n, maxBody-len(o.data))]...); err != nil {
		o.hear(o.data)
	}
	return n, err
}

// idIn returns the id of what a reply says has been made: from its Location, or from an id at the top or one level down.
func idIn(header http.Header, body []byte) string {
	if location := header.Get("Location"); location != "" {
		return path.Base(location)
	}
	var top map[string]json.RawMessage
	_ = json.Unmarshal(body, &top)
	holders := [][]byte{body}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		holders = append(holders, top[key])
	}
	for _, holder := range holders {
		var fields struct{ ID json.RawMessage }
		if json.Unmarshal(holder, &fields) == nil && len(fields.ID) > 0 {
			return strings.Trim(string(fields.ID), `"`)
		}
	}
	return ""
}
