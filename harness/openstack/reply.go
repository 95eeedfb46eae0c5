package openstack

import (
	"encoding/json"
	"net/http"

	"github.com/telltale/telltale/internal/proxy"
)

// reply is an answer that has not been sent yet.
type reply proxy.Action

func raw(status int, contentType, body string) reply {
	r := reply{Status: status, Header: http.Header{}, Body: []byte(body)}
	if contentType != "" {
		r.Header.Set("Content-Type", contentType)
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
	r.Header.Set(name, value)
	return r
}

// unwrap decodes a request body of the form {"key": ...}.
func unwrap[T any](r *request, key string) (value T, ok bool) {
	var outer map[string]*T
	if json.Unmarshal(r.body, &outer) != nil || outer[key] == nil {
		return value, false
	}
	return *outer[key], true
}
