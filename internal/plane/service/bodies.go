package service

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/proxy"
)

// peek returns the beginning of a body, and leaves it to be read again. It returns nil for a stream.
func peek(body *io.ReadCloser, header http.Header) []byte {
	if kind := header.Get("Content-Type"); header.Get("Upgrade") != "" || strings.Contains(kind, "stream") || strings.Contains(kind, "grpc") {
		return nil
	}
	return proxy.Peek(body, maxBody)
}

// capturedBody keeps the beginning of a body, and passes it to onEnd when the whole body has been read.
type capturedBody struct {
	io.ReadCloser
	onEnd func([]byte)
	data  []byte
}

func (b *capturedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.data = append(b.data, buffer[:min(n, maxBody-len(b.data))]...)
	if err != nil {
		b.onEnd(b.data)
	}
	return n, err
}

// idIn returns the id of a created resource, from the reply's Location header or from an "id" field at the top of its body or one level down.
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
