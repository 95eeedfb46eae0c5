package openstack

import (
	"cmp"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
)

func novaEndpoints() []endpoint {
	return []endpoint{
		{Route{Compute, http.MethodGet, "/"}, func(_ *Server, r *request) reply {
			return wrapped(http.StatusOK, "versions", []apiVersion{novaVersions.document(r.root + "/v2.1/")})
		}},
		{Route{Compute, http.MethodGet, "/v2.1"}, func(_ *Server, r *request) reply {
			return wrapped(http.StatusOK, "version", novaVersions.document(r.root+"/v2.1/"))
		}},
		{Route{Compute, http.MethodGet, "/v2.1/os-keypairs"}, novaVersions.scoped((*Server).listKeyPairs)},
		{Route{Compute, http.MethodPost, "/v2.1/os-keypairs"}, novaVersions.scoped((*Server).importKeyPair)},
		{Route{Compute, http.MethodGet, "/v2.1/os-keypairs/{id}"}, withKeyPair(func(_ *Server, r *request, k *keyPair) reply {
			return wrapped(http.StatusOK, "keypair", k.key.shownTo(r))
		})},
		{Route{Compute, http.MethodDelete, "/v2.1/os-keypairs/{id}"}, withKeyPair(func(s *Server, r *request, k *keyPair) reply {
			remove(s, func(other *keyPair) bool { return other == k })
			if r.microversion >= keyTypeMicroversion {
				return empty(http.StatusNoContent)
			}
			return empty(http.StatusAccepted)
		})},
	}
}

// keyTypeMicroversion is the microversion from which key pairs have a type, and their calls the usual statuses.
const keyTypeMicroversion = 2

type publicKey struct {
	Name        string `json:"name"`
	PublicKey   string `json:"public_key"`
	Fingerprint string `json:"fingerprint"`
	UserID      string `json:"user_id,omitempty"`
	Type        string `json:"type,omitempty"`
}

func (k publicKey) shownTo(r *request) publicKey {
	if r.microversion < keyTypeMicroversion {
		k.Type = ""
	}
	return k
}

// fingerprint is the MD5 of an SSH key's second word.
func fingerprint(key string) string {
	blob, _ := base64.StdEncoding.DecodeString(append(strings.Fields(key), "", "")[1])
	return strings.ReplaceAll(fmt.Sprintf("% x", md5.Sum(blob)), " ", ":")
}

// keyPair belongs to a user, and is listed among the resources of that user's project.
type keyPair struct {
	common
	key publicKey
}

func (s *Server) keyPair(r *request, name string) (*keyPair, bool) {
	return first(s, r.project, func(k *keyPair) bool { return k.Name == name && k.key.UserID == r.token.user.id })
}

func withKeyPair(next func(*Server, *request, *keyPair) reply) handler {
	return novaVersions.scoped(func(s *Server, r *request) reply {
		k, ok := s.keyPair(r, r.id)
		if !ok {
			return novaError(http.StatusNotFound, fmt.Sprintf("Keypair %s not found for user %s", r.id, r.token.user.id))
		}
		return next(s, r, k)
	})
}

func (s *Server) listKeyPairs(r *request) reply {
	list := []map[string]publicKey{}
	for _, k := range visible(s, r.project, func(k *keyPair) bool { return k.key.UserID == r.token.user.id }) {
		key := k.key.shownTo(r)
		key.UserID = ""
		list = append(list, map[string]publicKey{"keypair": key})
	}
	return wrapped(http.StatusOK, "keypairs", list)
}

func (s *Server) importKeyPair(r *request) reply {
	key, _ := unwrap[publicKey](r, "keypair")
	if key.Name == "" || key.PublicKey == "" {
		return novaError(http.StatusBadRequest, "Invalid input for field/attribute keypair. 'name' and 'public_key' are required properties")
	}
	if key.Type != "" && r.microversion < keyTypeMicroversion {
		return novaError(http.StatusBadRequest, "Invalid input for field/attribute keypair. Additional properties are not allowed ('type' was unexpected)")
	}
	if _, exists := s.keyPair(r, key.Name); exists {
		return novaError(http.StatusConflict, fmt.Sprintf("Key pair '%s' already exists.", key.Name))
	}
	if s.overQuota(r.project, KindKeyPair) {
		return novaError(http.StatusForbidden, "Quota exceeded, too many key pairs.")
	}
	key.UserID, key.Type, key.Fingerprint = r.token.user.id, cmp.Or(key.Type, "ssh"), fingerprint(key.PublicKey)
	s.store(r.project, KindKeyPair, &keyPair{common{Name: key.Name}, key})
	if r.microversion >= keyTypeMicroversion {
		return wrapped(http.StatusCreated, "keypair", key)
	}
	return wrapped(http.StatusOK, "keypair", key.shownTo(r))
}
