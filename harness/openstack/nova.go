package openstack

import (
	"fmt"
	"net/http"
)

func novaEndpoints() []endpoint {
	return []endpoint{
		{Route{Compute, http.MethodGet, "/"}, versions("v2.1")},
		{Route{Compute, http.MethodGet, "/v2.1"}, versions("v2.1")},
		{Route{Compute, http.MethodGet, "/v2.1/os-keypairs"}, scoped((*Server).listKeyPairs)},
		{Route{Compute, http.MethodPost, "/v2.1/os-keypairs"}, scoped((*Server).importKeyPair)},
		{Route{Compute, http.MethodGet, "/v2.1/os-keypairs/{id}"}, withKeyPair(func(_ *Server, k *keyPair) reply {
			return wrapped(http.StatusOK, "keypair", k.key)
		})},
		{Route{Compute, http.MethodDelete, "/v2.1/os-keypairs/{id}"}, withKeyPair(func(s *Server, k *keyPair) reply {
			remove(s, func(other *keyPair) bool { return other == k })
			return empty(http.StatusAccepted)
		})},
	}
}

type publicKey struct {
	Name      string `json:"name"`
	PublicKey string `json:"public_key"`
	UserID    string `json:"user_id"`
}

// keyPair belongs to a user, and is listed among the resources of that user's project.
type keyPair struct {
	common
	key publicKey
}

func (s *Server) keyPair(r *request, name string) (*keyPair, bool) {
	return first(s, r.project, func(k *keyPair) bool { return k.Name == name && k.key.UserID == r.token.user.id })
}

func withKeyPair(next func(*Server, *keyPair) reply) handler {
	return scoped(func(s *Server, r *request) reply {
		k, ok := s.keyPair(r, r.id)
		if !ok {
			return novaError(http.StatusNotFound, fmt.Sprintf("Keypair %s not found for user %s", r.id, r.token.user.id))
		}
		return next(s, k)
	})
}

func (s *Server) listKeyPairs(r *request) reply {
	list := []map[string]publicKey{}
	for _, k := range visible(s, r.project, func(k *keyPair) bool { return k.key.UserID == r.token.user.id }) {
		list = append(list, map[string]publicKey{"keypair": k.key})
	}
	return wrapped(http.StatusOK, "keypairs", list)
}

func (s *Server) importKeyPair(r *request) reply {
	key, _ := unwrap[publicKey](r, "keypair")
	if key.Name == "" || key.PublicKey == "" {
		return novaError(http.StatusBadRequest, "Invalid input for field/attribute keypair. 'name' and 'public_key' are required properties")
	}
	if _, exists := s.keyPair(r, key.Name); exists {
		return novaError(http.StatusConflict, fmt.Sprintf("Key pair '%s' already exists.", key.Name))
	}
	if s.overQuota(r.project, KindKeyPair) {
		return novaError(http.StatusForbidden, "Quota exceeded, too many key pairs.")
	}
	key.UserID = r.token.user.id
	s.store(r.project, KindKeyPair, &keyPair{common{Name: key.Name}, key})
	return wrapped(http.StatusOK, "keypair", key)
}
