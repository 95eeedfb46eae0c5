// Package watchcache is the watch-cache suite. While a resource's watch cache is initializing, a kube-apiserver refuses
// watches, and its audit log must say that this was the reason.
//
// To run it from your own tests, use the package suites.
package watchcache

import "github.com/telltale/telltale/internal/conformance"

// Suite returns the requirements.
func Suite() conformance.Suite {
	return conformance.Suite{Name: "watch-cache", APIServer: true, Requirements: []conformance.Requirement{
		watchRejected, rejectionAudited, reasonAnnotated, messageAnnotated, firstStartAnnotated, customResourceAnnotated,
		messageBounded, acceptedWatchClean, otherRejectionsClean, restOfAPIUnaffected, recovers,
		listsShed, openWatchesClosed, retryAfterGrows, messageValidText, concurrentRejections,
	}}
}
