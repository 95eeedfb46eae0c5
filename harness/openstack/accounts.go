package openstack

import (
	"slices"
	"strings"

	"github.com/google/uuid"
)

// newID returns an id in Keystone's form. The other services keep the dashes.
func newID() string { return strings.ReplaceAll(uuid.NewString(), "-", "") }

// Project owns users and resources. No project sees another's.
type Project struct {
	server   *Server
	id, name string
	disabled bool
	quotas   map[Kind]int
}

// AddProject adds a project, or returns the one that has this name already.
func (s *Server) AddProject(name string) *Project {
	s.mu.Lock()
	defer s.mu.Unlock()
	project := find(s.projects, func(p *Project) bool { return p.name == name })
	if project == nil {
		project = &Project{server: s, id: newID(), name: name, quotas: defaultQuotas()}
		s.projects = append(s.projects, project)
	}
	return project
}

// Name is the project's name.
func (p *Project) Name() string { return p.name }

// Disable refuses logins to the project from now on, and the tokens that it has.
func (p *Project) Disable() { p.server.locked(func() { p.disabled = true }) }

// User is a member of one project.
type User struct {
	project            *Project
	id, name, password string
	expired, disabled  bool
	failures           int
	credentials        []*ApplicationCredential
}

// AddUser adds a member. User names are unique in the domain, so it replaces any user of the same name.
func (p *Project) AddUser(name, password string) *User {
	s := p.server
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := find(s.users, func(u *User) bool { return u.name == name }); old != nil {
		old.disabled = true
		s.users = slices.DeleteFunc(s.users, func(u *User) bool { return u == old })
	}
	user := &User{project: p, id: newID(), name: name, password: password}
	s.users = append(s.users, user)
	s.keepSecret(password)
	return user
}

// Name is the user's name.
func (u *User) Name() string { return u.name }

// SetPassword changes the password. As in Keystone, that ends the user's tokens and does not lift a lockout.
func (u *User) SetPassword(password string) {
	s := u.project.server
	s.mu.Lock()
	defer s.mu.Unlock()
	u.password, u.expired = password, false
	s.keepSecret(password)
	for _, t := range s.tokens {
		t.ended = t.ended || t.user == u
	}
}

// ExpirePassword makes Keystone answer the right password with its demand for a new one.
func (u *User) ExpirePassword() { u.project.server.locked(func() { u.expired = true }) }

// Disable refuses the user's logins and tokens from now on.
func (u *User) Disable() { u.project.server.locked(func() { u.disabled = true }) }

// Locked reports whether too many wrong passwords have locked the user out. See [Options.LockoutAttempts].
func (u *User) Locked() bool {
	u.project.server.mu.Lock()
	defer u.project.server.mu.Unlock()
	return u.lockedOut()
}

func (u *User) lockedOut() bool {
	limit := u.project.server.lockout
	return limit > 0 && u.failures >= limit
}

// ApplicationCredential logs its user in to that user's project.
type ApplicationCredential struct {
	user             *User
	id, name, secret string
	expired, deleted bool
}

// AddApplicationCredential gives the user an application credential.
func (u *User) AddApplicationCredential(name, secret string) *ApplicationCredential {
	s := u.project.server
	s.mu.Lock()
	defer s.mu.Unlock()
	credential := &ApplicationCredential{user: u, id: newID(), name: name, secret: secret}
	u.credentials = append(u.credentials, credential)
	s.keepSecret(secret)
	return credential
}

// ID is the id to log in with.
func (c *ApplicationCredential) ID() string { return c.id }

// Expire makes Keystone answer the credential with 401.
func (c *ApplicationCredential) Expire() { c.user.project.server.locked(func() { c.expired = true }) }

// Delete removes the credential and ends its tokens. Keystone answers its id with 404.
func (c *ApplicationCredential) Delete() { c.user.project.server.locked(func() { c.deleted = true }) }

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// find returns the first match, or nil.
func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}
