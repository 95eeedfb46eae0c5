package openstack

import (
	"crypto/rand"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/google/uuid"
)

const (
	tokenLifetime    = time.Hour
	passwordLifetime = 90 * 24 * time.Hour
	keystoneTime     = "2006-01-02T15:04:05.000000"
)

type token struct {
	user       *User
	project    *Project // nil if unscoped
	credential *ApplicationCredential
	issued     time.Time
	auditID    string
	ended      bool // revoked, or expired by a fault
}

func (t *token) valid(now time.Time) bool {
	return t != nil && !t.ended && now.Sub(t.issued) < tokenLifetime && !t.user.disabled &&
		(t.project == nil || !t.project.disabled) && (t.credential == nil || !t.credential.deleted)
}

func (s *Server) issue(t *token) reply {
	t.issued, t.auditID = s.now(), rand.Text()[:22]
	value := "gAAAAA" + rand.Text() + rand.Text()
	s.tokens[value] = t
	s.keepSecret(value)
	return wrapped(http.StatusCreated, "token", s.describe(t)).with("X-Subject-Token", value)
}

type tokenUser struct {
	reference
	PasswordExpiresAt string `json:"password_expires_at"`
}

type tokenCredential struct {
	reference
	Restricted bool `json:"restricted"`
}

type tokenBody struct {
	Methods    []string         `json:"methods"`
	User       tokenUser        `json:"user"`
	AuditIDs   []string         `json:"audit_ids"`
	ExpiresAt  string           `json:"expires_at"`
	IssuedAt   string           `json:"issued_at"`
	Project    *reference       `json:"project,omitempty"`
	IsDomain   *bool            `json:"is_domain,omitempty"`
	Roles      []reference      `json:"roles,omitempty"`
	Catalog    []catalogService `json:"catalog,omitempty"`
	Credential *tokenCredential `json:"application_credential,omitempty"`
}

func (s *Server) describe(t *token) tokenBody {
	issued := t.issued.UTC().Truncate(time.Second)
	body := tokenBody{
		Methods:   []string{"password"},
		User:      tokenUser{reference{t.user.id, t.user.name, defaultDomain}, issued.Add(passwordLifetime).Format(keystoneTime)},
		AuditIDs:  []string{t.auditID},
		ExpiresAt: issued.Add(tokenLifetime).Format(keystoneTime) + "Z",
		IssuedAt:  issued.Format(keystoneTime) + "Z",
	}
	if t.project != nil {
		body.Project = &reference{t.project.id, t.project.name, defaultDomain}
		body.IsDomain = new(false)
		body.Roles = []reference{{ID: stableID("reader"), Name: "reader"}, {ID: stableID("member"), Name: "member"}}
		body.Catalog = s.catalog()
	}
	if c := t.credential; c != nil {
		body.Methods = []string{"application_credential"}
		body.Credential = &tokenCredential{reference{ID: c.id, Name: c.name}, true}
	}
	return body
}

type catalogEndpoint struct {
	ID        string `json:"id"`
	Interface string `json:"interface"`
	RegionID  string `json:"region_id"`
	URL       string `json:"url"`
	Region    string `json:"region"`
}

type catalogService struct {
	Endpoints []catalogEndpoint `json:"endpoints"`
	ID        string            `json:"id"`
	Type      Service           `json:"type"`
	Name      string            `json:"name"`
}

func (s *Server) catalog() []catalogService {
	var services []catalogService
	for _, m := range mounts {
		public := catalogEndpoint{stableID(m.name + " public"), "public", Region, s.url + m.root + m.version, Region}
		services = append(services, catalogService{[]catalogEndpoint{public}, stableID(m.name), m.service, m.name})
	}
	return services
}

// stableID is the id of something that every server has.
func stableID(name string) string {
	id := uuid.NewSHA1(uuid.NameSpaceOID, []byte(name))
	return hex.EncodeToString(id[:])
}
