package openstack

import (
	"cmp"
	"net/http"
	"slices"
)

type subport struct {
	PortID  string `json:"port_id"`
	Type    string `json:"segmentation_type"`
	Segment int    `json:"segmentation_id"`
}

type trunk struct {
	common
	standard
	PortID       string    `json:"port_id"`
	Status       string    `json:"status"`
	AdminStateUp *bool     `json:"admin_state_up"`
	Subports     []subport `json:"sub_ports"`
}

func (t *trunk) has(portID string) bool {
	return slices.ContainsFunc(t.Subports, func(sub subport) bool { return sub.PortID == portID })
}

func (t *trunk) admit(s *Server, p *Project) *reply {
	if _, ok := owned[*port](s, p, t.PortID); !ok {
		return notFound(KindPort, t.PortID)
	}
	if _, used := first(s, p, func(other *trunk) bool { return other != t && (other.PortID == t.PortID || other.has(t.PortID)) }); used {
		return conflict("ParentPortInUse", "Port %s is currently in use and is not eligible for use as a parent port.", t.PortID)
	}
	t.Status, t.AdminStateUp = down, cmp.Or(t.AdminStateUp, new(true))
	return t.check(s, t.Subports)
}

func (t *trunk) check(s *Server, subports []subport) *reply {
	for i, sub := range subports {
		if _, ok := owned[*port](s, t.owner, sub.PortID); !ok {
			return notFound(KindPort, sub.PortID)
		}
		if slices.ContainsFunc(subports[:i], func(other subport) bool { return other.Type == sub.Type && other.Segment == sub.Segment }) {
			return conflict("DuplicateSubPort", "segmentation_type %s and segmentation_id %d already in use on trunk %s.", sub.Type, sub.Segment, t.ID)
		}
	}
	return nil
}

func (t *trunk) refresh(*Server) { t.Subports = nonNil(t.Subports) }

func (*trunk) release(*Server) *reply { return nil }

func addSubports(s *Server, r *request, t *trunk) reply {
	more, _ := unwrap[[]subport](r, "sub_ports")
	if refusal := t.check(s, slices.Concat(t.Subports, more)); refusal != nil {
		return *refusal
	}
	t.Subports = append(t.Subports, more...)
	t.touch(s.now())
	return encoded(http.StatusOK, t)
}

func removeSubports(s *Server, r *request, t *trunk) reply {
	gone, _ := unwrap[[]subport](r, "sub_ports")
	for _, sub := range gone {
		if !t.has(sub.PortID) {
			return *neutronErrorf(http.StatusNotFound, "SubPortNotFound", "SubPort %s on trunk %s could not be found.", sub.PortID, t.ID)
		}
	}
	t.Subports = slices.DeleteFunc(t.Subports, func(sub subport) bool { return (&trunk{Subports: gone}).has(sub.PortID) })
	t.touch(s.now())
	return encoded(http.StatusOK, t)
}
