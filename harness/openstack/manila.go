package openstack

import (
	"fmt"
	"net/http"
	"strconv"
)

func manilaEndpoints() []endpoint {
	return []endpoint{
		{Route{Share, http.MethodGet, "/"}, manilaDocument(http.StatusMultipleChoices)},
		{Route{Share, http.MethodGet, "/v2"}, manilaDocument(http.StatusOK)},
		{Route{Share, http.MethodGet, "/v2/share-networks/detail"}, manilaVersions.scoped((*Server).listShareNetworks)},
		{Route{Share, http.MethodPost, "/v2/share-networks"}, manilaVersions.scoped((*Server).createShareNetwork)},
		{Route{Share, http.MethodGet, "/v2/share-networks/{id}"}, withShareNetwork(func(_ *Server, r *request, n *shareNetwork) reply {
			return wrapped(http.StatusOK, "share_network", n.shownTo(r))
		})},
		{Route{Share, http.MethodDelete, "/v2/share-networks/{id}"}, withShareNetwork(func(s *Server, _ *request, n *shareNetwork) reply {
			remove(s, func(other *shareNetwork) bool { return other == n })
			return empty(http.StatusAccepted)
		})},
	}
}

type shareNetwork struct {
	common
	NetworkID string `json:"neutron_net_id"`
	SubnetID  string `json:"neutron_subnet_id"`
}

// shownTo returns the fields for the request's microversion. From 2.51 Neutron's ids are in a list of subnets, and from 2.63
// there is a status.
func (n *shareNetwork) shownTo(r *request) fields {
	shown := fieldsOf(n)
	if r.microversion >= 51 {
		shown["share_network_subnets"] = encoded(0, []fields{fieldsOf(n).only([]string{"id", "neutron_net_id", "neutron_subnet_id"})}).Body
		delete(shown, "neutron_net_id")
		delete(shown, "neutron_subnet_id")
	}
	if r.microversion >= 63 {
		shown["status"] = []byte(`"active"`)
	}
	return shown
}

func manilaDocument(status int) handler {
	return func(_ *Server, r *request) reply {
		return wrapped(status, "versions", []apiVersion{manilaVersions.document(r.root + "/v2/")})
	}
}

func withShareNetwork(next func(*Server, *request, *shareNetwork) reply) handler {
	return manilaVersions.scoped(func(s *Server, r *request) reply {
		n, ok := byID[*shareNetwork](s, r.project, r.id)
		if !ok {
			return novaError(http.StatusNotFound, fmt.Sprintf("Share network %s could not be found.", r.id))
		}
		return next(s, r, n)
	})
}

// listShareNetworks honours offset, because gophercloud pages through Manila until a page is empty.
func (s *Server) listShareNetworks(r *request) reply {
	query := r.URL.Query()
	list := []fields{}
	for _, n := range visible(s, r.project, func(n *shareNetwork) bool { return selects(query, n) }) {
		list = append(list, n.shownTo(r))
	}
	offset, _ := strconv.Atoi(query.Get("offset"))
	return wrapped(http.StatusOK, "share_networks", list[min(max(offset, 0), len(list)):])
}

func (s *Server) createShareNetwork(r *request) reply {
	n, ok := unwrap[*shareNetwork](r, "share_network")
	if !ok {
		return r.refusal(http.StatusUnprocessableEntity)
	}
	if s.overQuota(r.project, KindShareNetwork) {
		return novaError(http.StatusRequestEntityTooLarge,
			fmt.Sprintf("Maximum number of share networks allowed (%d) exceeded.", r.project.quotas[KindShareNetwork]))
	}
	s.store(r.project, KindShareNetwork, n)
	return wrapped(http.StatusOK, "share_network", n.shownTo(r))
}
