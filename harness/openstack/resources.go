package openstack

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
)

// Kind is a kind of resource, named as in its service's API.
type Kind string

// The kinds that a project can own.
const (
	KindNetwork           Kind = "network"
	KindSubnet            Kind = "subnet"
	KindRouter            Kind = "router"
	KindPort              Kind = "port"
	KindSecurityGroup     Kind = "security_group"
	KindSecurityGroupRule Kind = "security_group_rule"
	KindKeyPair           Kind = "keypair"
	KindShareNetwork      Kind = "share_network"

	kindSubnetPool Kind = "subnetpool"
	kindFloatingIP Kind = "floatingip"
	kindTrunk      Kind = "trunk"
)

// defaultQuotas are the real services' defaults.
func defaultQuotas() map[Kind]int {
	return map[Kind]int{
		KindNetwork: 100, KindSubnet: 100, KindRouter: 10, KindPort: 500,
		KindSecurityGroup: 10, KindSecurityGroupRule: 100, KindKeyPair: 100, KindShareNetwork: 10,
		kindSubnetPool: -1, kindFloatingIP: 50, kindTrunk: -1,
	}
}

// SetQuota limits how many resources of a kind the project may have. A negative limit is no limit.
func (p *Project) SetQuota(kind Kind, limit int) { p.server.locked(func() { p.quotas[kind] = limit }) }

// Resource is something that a project owns.
type Resource struct {
	Kind Kind   `json:"kind"`
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Resources returns what the project owns now, oldest first. A router's interface is a port. The default security group,
// which nobody has made and nobody can delete, is left out.
func (p *Project) Resources() []Resource {
	p.server.mu.Lock()
	defer p.server.mu.Unlock()
	var owned []Resource
	for _, it := range p.server.items {
		if m := it.meta(); m.owner == p && !m.builtIn {
			owned = append(owned, Resource{m.kind, m.ID, m.Name})
		}
	}
	return owned
}

// Delete deletes one of the project's [Project.Resources], as another user of the cloud would. It is not recorded as a
// call, and no fault applies to it. It refuses what the real service refuses, such as a network that still has ports, or
// a router's interface. What the service deletes along with the resource goes too, such as a network's subnets.
func (p *Project) Delete(r Resource) error {
	s := p.server
	s.mu.Lock()
	defer s.mu.Unlock()
	it, ok := owned[item](s, p, r.ID)
	if !ok || it.meta().kind != r.Kind {
		return fmt.Errorf("deleting the %s %q: project %q has no such resource", r.Kind, r.ID, p.name)
	}
	if resource, ok := it.(neutronItem); ok {
		if refusal := resource.release(s); refusal != nil {
			return fmt.Errorf("deleting the %s %q: %s", r.Kind, r.ID, gjson.GetBytes(refusal.Body, "NeutronError.message"))
		}
	}
	remove(s, func(other item) bool { return other == it })
	return nil
}

// common is what all stored resources have.
type common struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	ProjectID   string `json:"project_id"`
	TenantID    string `json:"tenant_id"`

	kind  Kind
	owner *Project // nil for the cloud's own, which everyone sees and nobody changes
	// builtIn marks what Neutron has made for the project, unasked.
	builtIn bool
}

func (c *common) meta() *common { return c }

type item interface{ meta() *common }

func (s *Server) store(owner *Project, kind Kind, it item) {
	m := it.meta()
	m.ID, m.kind, m.owner, m.ProjectID = uuid.NewString(), kind, owner, stableID("admin")
	if owner != nil {
		m.ProjectID = owner.id
	}
	m.TenantID = m.ProjectID
	if n, ok := it.(neutronItem); ok {
		*n.attributes() = standard{}
		n.attributes().touch(s.now())
	}
	s.items = append(s.items, it)
}

func (s *Server) overQuota(p *Project, kind Kind) bool {
	used := 0
	for _, it := range s.items {
		if m := it.meta(); m.owner == p && m.kind == kind {
			used++
		}
	}
	return p.quotas[kind] >= 0 && used >= p.quotas[kind]
}

// visible returns the resources of one type that the project can see and that keep accepts. It is never nil, since an
// empty list is [] on the wire.
func visible[T item](s *Server, p *Project, keep func(T) bool) []T {
	found := []T{}
	for _, it := range s.items {
		if typed, ok := it.(T); ok && (it.meta().owner == p || it.meta().owner == nil) && keep(typed) {
			found = append(found, typed)
		}
	}
	return found
}

func first[T item](s *Server, p *Project, keep func(T) bool) (found T, ok bool) {
	if all := visible(s, p, keep); len(all) > 0 {
		return all[0], true
	}
	return found, false
}

func byID[T item](s *Server, p *Project, id string) (T, bool) {
	return first(s, p, func(it T) bool { return it.meta().ID == id })
}

func remove[T item](s *Server, matches func(T) bool) {
	s.items = slices.DeleteFunc(s.items, func(it item) bool {
		typed, ok := it.(T)
		return ok && matches(typed)
	})
}
