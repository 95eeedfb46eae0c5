package openstack

import "net/http"

func keystoneEndpoints() []endpoint {
	return []endpoint{
		{Route{Identity, http.MethodGet, "/"}, (*Server).discoverKeystone},
		{Route{Identity, http.MethodGet, "/v3"}, func(s *Server, _ *request) reply {
			return wrapped(http.StatusOK, "version", s.keystoneVersion())
		}},
		{loginRoute, (*Server).login},
		{Route{Identity, http.MethodGet, "/v3/auth/tokens"}, authenticated((*Server).validateToken)},
		{Route{Identity, http.MethodDelete, "/v3/auth/tokens"}, authenticated((*Server).revokeToken)},
		{Route{Identity, http.MethodGet, "/v3/auth/projects"}, authenticated((*Server).ownProjects)},
		{Route{Identity, http.MethodGet, "/v3/users"}, authenticated(func(*Server, *request) reply {
			return keystoneRefusal(http.StatusForbidden, "list_users") // nobody here is an admin
		})},
	}
}

// authenticated lets through any valid token, scoped or not.
func authenticated(next handler) handler {
	return func(s *Server, r *request) reply {
		if !r.token.valid(s.now()) {
			return r.refusal(http.StatusUnauthorized)
		}
		return next(s, r)
	}
}

type mediaType struct {
	Base string `json:"base"`
	Type string `json:"type"`
}

type keystoneVersion struct {
	ID         string      `json:"id"`
	Status     string      `json:"status"`
	Updated    string      `json:"updated"`
	Links      []link      `json:"links"`
	MediaTypes []mediaType `json:"media-types"`
}

func (s *Server) keystoneVersion() keystoneVersion {
	return keystoneVersion{
		"v3.14", "stable", "2020-04-07T00:00:00Z",
		[]link{{"self", s.url + "/v3/"}},
		[]mediaType{{"application/json", "application/vnd.openstack.identity-v3+json"}},
	}
}

func (s *Server) discoverKeystone(*request) reply {
	list := map[string][]keystoneVersion{"values": {s.keystoneVersion()}}
	return wrapped(http.StatusMultipleChoices, "versions", list).with("Location", s.url+"/v3/")
}

func (s *Server) validateToken(r *request) reply {
	return s.withSubjectToken(r, "validate_token", func(t *token) reply {
		return wrapped(http.StatusOK, "token", s.describe(t)).with("X-Subject-Token", r.Header.Get("X-Subject-Token"))
	})
}

func (s *Server) revokeToken(r *request) reply {
	return s.withSubjectToken(r, "revoke_token", func(t *token) reply {
		t.ended = true
		return empty(http.StatusNoContent)
	})
}

func (s *Server) withSubjectToken(r *request, action string, do func(*token) reply) reply {
	switch t := s.tokens[r.Header.Get("X-Subject-Token")]; {
	case !t.valid(s.now()):
		return keystoneError(http.StatusNotFound, "Failed to validate token")
	case t.user != r.token.user:
		return keystoneRefusal(http.StatusForbidden, action)
	default:
		return do(t)
	}
}

func (s *Server) ownProjects(r *request) reply {
	type project struct {
		ID          string   `json:"id"`
		Name        string   `json:"name"`
		DomainID    string   `json:"domain_id"`
		Description string   `json:"description"`
		Enabled     bool     `json:"enabled"`
		ParentID    string   `json:"parent_id"`
		IsDomain    bool     `json:"is_domain"`
		Tags        []string `json:"tags"`
		Options     struct{} `json:"options"`
		Links       struct {
			Self string `json:"self"`
		} `json:"links"`
	}
	var list struct {
		Projects []project `json:"projects"`
		Links    struct {
			Next     *string `json:"next"`
			Self     string  `json:"self"`
			Previous *string `json:"previous"`
		} `json:"links"`
	}
	p := r.token.user.project
	own := project{ID: p.id, Name: p.name, DomainID: defaultDomain.ID, Enabled: !p.disabled, ParentID: defaultDomain.ID, Tags: []string{}}
	own.Links.Self = s.url + "/v3/projects/" + p.id
	list.Projects, list.Links.Self = []project{own}, s.url+r.path
	return encoded(http.StatusOK, list)
}
