package openstack

import "net/http"

// octaviaEndpoints serves the list that a clean-up asks for. Nothing here makes load balancers, so it is empty.
func octaviaEndpoints() []endpoint {
	none := scoped(func(*Server, *request) reply { return wrapped(http.StatusOK, "loadbalancers", []struct{}{}) })
	return []endpoint{
		{Route{LoadBalancer, http.MethodGet, "/"}, versions("v2.0")},
		{Route{LoadBalancer, http.MethodGet, "/v2/lbaas/loadbalancers"}, none},
		{Route{LoadBalancer, http.MethodGet, "/v2.0/lbaas/loadbalancers"}, none},
	}
}
