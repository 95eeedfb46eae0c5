package record

import (
	"testing"

	. "github.com/onsi/gomega"
)

// Slugs are in the ids that users list as accepted, so they must never change.
func TestSlugs(t *testing.T) {
	for call, want := range map[Call]string{
		{"", "create", "pods/eviction"}:                  "create-pods-eviction",
		{"", "update", "deployments.apps/scale"}:         "update-deployments-scale",
		{"", "get", "leases.coordination.k8s.io"}:        "get-leases",
		{"", "get", "roles.rbac.authorization.k8s.io"}:   "get-roles",
		{"", "create", "events.events.k8s.io"}:           "create-events-events",
		{"", "patch", "widgets.shop.example.com/status"}: "patch-widgets-shop-status",
		{"network", "DELETE", "/v2.0/routers/{id}"}:      "network-delete-routers-id",
	} {
		NewWithT(t).Expect(call.Slug()).To(Equal(want))
	}
}
