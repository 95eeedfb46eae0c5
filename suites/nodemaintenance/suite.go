// Package nodemaintenance is the node-maintenance suite. A controller for NodeMaintenance objects cordons and drains a
// node, reports each step as an Event, and fails clearly when the node does not exist.
//
// To run it from your own tests, use the package suites.
package nodemaintenance

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane"
)

var kind = schema.GroupVersionKind{Group: "nodemaintenance.medik8s.io", Version: "v1beta1", Kind: "NodeMaintenance"}

var (
	needsAudit = []plane.Capability{plane.AuditLog}
	// needsOwnRequests is for telling the subject's requests from all others.
	needsOwnRequests = []plane.Capability{plane.AuditLog, conformance.KnownUser}
)

// Suite returns the requirements.
func Suite() conformance.Suite {
	return conformance.Suite{Name: "node-maintenance", Kind: kind, Canary: canary, Describe: describe, Requirements: []conformance.Requirement{
		lifecycleEvents, noRemediationTag, missingNodeFails, missingNodeQuiet, missingNodeDeletable, nodeDeletedMidway,
		cordonsBeforeDraining, drainsPods, waitsForTermination, respectsBudget, restoresNode, survivesRestart, respectsForeignLease,
		admission, eventsOnce, progressInRange, evictsOnlyThisNode, stopsOnDelete, blockedDrainExplained, blockedDrainIsolated,
		noRecordonAfterDelete, keepsPriorCordon, deletableUnderForeignLease, leaseLostFails, lastErrorCleared, noticesDrift,
		quietWhenDone, ownPermissionsSuffice,
	}}
}

// canary is for a node that does not exist, so that it leaves the subject nothing to undo. Only where a deployed webhook
// refuses that does it get a node.
func canary(base *conformance.Scene) func() bool {
	s := scene{base}
	m, refusal := s.tryBegin(s.Name("node"))
	if refusal != nil {
		m = s.begin(s.bareNode())
	}
	return func() bool {
		now := m.state()
		return len(now.Finalizers) > 0 || now.Status.Phase != ""
	}
}

func describe(object *unstructured.Unstructured) string {
	now, err := decode[state](object)
	if err != nil {
		return object.GetName() + ": " + err.Error()
	}
	return object.GetName() + ": " + now.String()
}
