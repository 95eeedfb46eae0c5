package openstack

import (
	"fmt"
	"net/http"
	"strconv"
)

func manilaEndpoints() []endpoint {
	return []endpoint{
		{Route{Share, http.MethodGet, "/"}, versions("v2.0")},
		{Route{Share, http.MethodGet, "/v2"}, versions("v2.0")},
		{Route{Share, http.MethodGet, "/v2/share-networks/detail"}, scoped((*Server).listShareNetworks)},
		{Route{Share, http.MethodPost, "/v2/share-networks"}, scoped((*Server).createShareNetwork)},
		{Route{Share, http.MethodGet, "/v2/share-networks/{id}"}, withShareNetwork(func(_ *Server, n *shareNetwork) reply {
			return wrapped(http.StatusOK, "share_network", n)
		})},
		{Route{Share, http.MethodDelete, "/v2/share-networks/{id}"}, withShareNetwork(func(s *Server, n *shareNetwork) reply {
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

func withShareNetwork(next func(*Server, *shareNetwork) reply) handler {
	return scoped(func(s *Server, r *request) reply {
		n, ok := byID[*shareNetwork](s, r.project, r.id)
		if !ok {
			return novaError(http.StatusNotFound, fmt.Sprintf("Share network %s could not be found.", r.id))
		}
		return next(s, n)
	})
}

// listShareNetworks honours offset, because gophercloud pages through Manila until a page is empty.
func (s *Server) listShareNetworks(r *request) reply {
	query := r.URL.Query()
	list := visible(s, r.project, func(n *shareNetwork) bool { return selects(query, n) })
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
	return wrapped(http.StatusOK, "share_network", n)
}
