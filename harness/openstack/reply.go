package openstack

import (
	"encoding/json"
	"maps"
	"net/http"

	"github.com/google/uuid"
)

// reply is an answer that has not been sent yet.
type reply struct {
	status  int
	header  http.Header
	body    []byte
	dropped bool
}

func raw(status int, contentType, body string) reply {
	r := reply{status: status, header: http.Header{}, body: []byte(body)}
	if contentType != "" {
		r.header.Set("Content-Type", contentType)
	}
	return r
}

func empty(status int) reply { return raw(status, "", "") }

func encoded[T any](status int, body T) reply {
	data, err := json.Marshal(body)
	if err != nil {
		return raw(http.StatusInternalServerError, "text/plain", err.Error())
	}
	return raw(status, "application/json", string(data)+"\n")
}

// wrapped answers {"key": body}, the shape of nearly every OpenStack reply.
func wrapped[T any](status int, key string, body T) reply {
	return encoded(status, map[string]T{key: body})
}

func (r reply) with(name, value string) reply {
	r.header.Set(name, value)
	return r
}

func (r reply) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.Header().Set("X-Openstack-Request-Id", "req-"+uuid.NewString())
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // a client that has gone needs no answer
}

// unwrap decodes a request body of the form {"key": ...}.
func unwrap[T any](r *request, key string) (value T, ok bool) {
	var outer map[string]*T
	if json.Unmarshal(r.body, &outer) != nil || outer[key] == nil {
		return value, false
	}
	return *outer[key], true
}
