package openstack

import (
	"cmp"
	"encoding/json"
	"net/http"
)

var loginRoute = Route{Identity, http.MethodPost, "/v3/auth/tokens"}

// stockMethods are the login methods that Keystone lists by default. Only two of them work here.
var stockMethods = []string{"external", "password", "token", "oauth1", "mapped", "application_credential"}

// reference names a user, a project or a domain, by id or by name.
type reference struct {
	ID     string     `json:"id,omitempty"`
	Name   string     `json:"name,omitempty"`
	Domain *reference `json:"domain,omitempty"`
}

var defaultDomain = &reference{ID: "default", Name: Domain}

func (ref reference) is(id, name string) bool {
	if ref.ID != "" {
		return ref.ID == id
	}
	return ref.Name == name && ref.Domain != nil &&
		(ref.Domain.ID == defaultDomain.ID || ref.Domain.ID == "" && ref.Domain.Name == Domain)
}

// malformed returns Keystone's complaint about a reference that can name nothing.
func (ref reference) malformed(target string) (reply, bool) {
	switch {
	case ref.ID == "" && ref.Name == "":
		return keystoneMalformed("id or name", target), true
	case ref.ID == "" && ref.Domain == nil:
		return keystoneMalformed("domain", target), true
	}
	return reply{}, false
}

type passwordLogin struct {
	User struct {
		reference
		Password string `json:"password"`
	} `json:"user"`
}

type credentialLogin struct {
	ID     string    `json:"id"`
	Name   string    `json:"name"`
	Secret string    `json:"secret"`
	User   reference `json:"user"`
}

type loginRequest struct {
	Identity *struct {
		Methods    []string         `json:"methods"`
		Password   *passwordLogin   `json:"password"`
		Credential *credentialLogin `json:"application_credential"`
	} `json:"identity"`
	Scope *struct {
		Project *reference `json:"project"`
	} `json:"scope"`
}

func (s *Server) user(ref reference) *User {
	return find(s.users, func(u *User) bool { return ref.is(u.id, u.name) })
}

// credential finds an application credential, even a deleted one if it is asked for by id.
func (s *Server) credential(login *credentialLogin) *ApplicationCredential {
	for _, u := range s.users {
		if found := find(u.credentials, func(c *ApplicationCredential) bool {
			return login.ID == c.id || login.ID == "" && !c.deleted && login.Name == c.name && login.User.is(u.id, u.name)
		}); found != nil {
			return found
		}
	}
	return nil
}

// loginProject returns the project of the user who tries to log in. It does not check the credentials.
func (s *Server) loginProject(r *request) *Project {
	auth, _ := unwrap[loginRequest](r, "auth")
	switch {
	case auth.Identity == nil:
	case auth.Identity.Password != nil:
		if user := s.user(auth.Identity.Password.User.reference); user != nil {
			return user.project
		}
	case auth.Identity.Credential != nil:
		if credential := s.credential(auth.Identity.Credential); credential != nil {
			return credential.user.project
		}
	}
	return nil
}

func (s *Server) login(r *request) reply {
	if !json.Valid(r.body) {
		return keystoneMalformed("valid JSON", "request body")
	}
	auth, ok := unwrap[loginRequest](r, "auth")
	switch {
	case !ok:
		return keystoneMalformed("auth", "request body")
	case auth.Identity == nil:
		return keystoneError(http.StatusBadRequest, "'identity' is a required property")
	case auth.Identity.Methods == nil:
		return keystoneError(http.StatusBadRequest, "Invalid input for field identity: 'methods' is a required property")
	case len(auth.Identity.Methods) == 0:
		return r.unauthenticated(needsAuthentication)
	}
	switch method := auth.Identity.Methods[0]; {
	case method == "password" && auth.Identity.Password != nil:
		return s.loginWithPassword(r, auth)
	case method == "application_credential" && auth.Identity.Credential != nil:
		return s.loginWithCredential(r, auth)
	case method == "password" || method == "application_credential":
		return keystoneMalformed(method, "identity")
	default:
		return r.pluginError("Attempted to authenticate with an unsupported method.", pluginDetail{stockMethods})
	}
}

func (s *Server) loginWithPassword(r *request, auth loginRequest) reply {
	denied := r.unauthenticated(needsAuthentication)
	// Keystone looks the scope up first, so a wrong project costs the user no attempt.
	var project *Project
	if auth.Scope != nil {
		ref := cmp.Or(auth.Scope.Project, &reference{ID: "a scope in which nobody has a role"})
		if complaint, bad := ref.malformed("project"); bad {
			return complaint
		}
		project = find(s.projects, func(p *Project) bool { return ref.is(p.id, p.name) })
		if project == nil || project.disabled {
			return denied
		}
	}
	given := auth.Identity.Password.User
	if complaint, bad := given.malformed("user"); bad {
		return complaint
	}
	user := s.user(given.reference)
	switch {
	case user == nil || user.disabled || user.lockedOut():
		return denied
	case given.Password != user.password:
		user.failures++
		return denied
	case user.expired:
		return r.unauthenticated("The password is expired and needs to be changed for user: " + user.id + ".")
	}
	user.failures = 0
	if project != nil && project != user.project {
		return denied
	}
	return s.issue(&token{user: user, project: project})
}

func (s *Server) loginWithCredential(r *request, auth loginRequest) reply {
	given := auth.Identity.Credential
	credential := s.credential(given)
	switch {
	case given.ID == "" && given.Name == "":
		return keystoneMalformed("id or name", "application credential")
	case given.ID != "" && (credential == nil || credential.deleted):
		return keystoneError(http.StatusNotFound, "Could not find Application Credential: "+given.ID+".")
	case credential == nil:
		return r.unauthenticated(needsAuthentication)
	case auth.Scope != nil:
		return r.pluginError("Error authenticating with application credential: Application credentials cannot request a scope.", pluginDetail{})
	case given.Secret != credential.secret || credential.expired || credential.user.disabled || credential.user.project.disabled:
		return r.unauthenticated(needsAuthentication)
	}
	return s.issue(&token{user: credential.user, project: credential.user.project, credential: credential})
}
