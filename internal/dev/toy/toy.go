// Package toy holds small controllers for tests. A test binary becomes one of them by calling Main from its TestMain.
package toy

import _ "embed" // for CRD

// CRD defines the Widget, the kind that the controllers manage.
//
//go:embed crd.yaml
var CRD []byte

// SpecCRD defines the Widget with a schema for its spec.
//
//go:embed crd-spec.yaml
var SpecCRD []byte

// Main runs the program that args[0] names, and reports whether there is one.
//
//	toy FLAW...      makes a ConfigMap for each new Widget
//	steward FLAW...  has informers and a finalizer, and repairs its ConfigMap. With "versioned", its patches test the resourceVersion
//	tenant FLAW...   watches all namespaces, and has a finalizer for a Secret with no owner
//	database FLAW... runs a StatefulSet, and follows its pod
//	copier FLAW...   copies the spec of a Widget of SpecCRD into a ConfigMap, and follows its changes
//	shop ADDRESS     is an HTTP service in which the steward places orders
//	cache ADDRESS    is a TCP service in which the caller sets keys
//	caller FLAW...   sets a key for each new Widget
//	review URL CA TOKEN  has the apiserver review the token in a file
//	pod FILE ARG...  is the toy with leader election
//	inspect FILE...  prints what it finds in its pod and in files of tokens, and then is the toy
//	hook DIR         is a conversion webhook that makes its own certificate
func Main(args []string) (ran bool) {
	if len(args) == 0 {
		return false
	}
	switch args[0] {
	case "toy":
		runToy(args[1:])
	case "steward":
		runSteward(args[1:])
	case "tenant":
		runTenant(args[1:])
	case "database":
		runDatabase(args[1:])
	case "copier":
		runCopier(args[1:])
	case "shop":
		runShop(args[1])
	case "cache":
		runCache(args[1])
	case "caller":
		runCaller(args[1:])
	case "review":
		runReview(args[1], args[2], args[3])
	case "pod":
		runPod(args[1:])
	case "inspect":
		runInspect(args[1:])
	case "hook":
		runHook(args[1])
	default:
		return false
	}
	return true
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
