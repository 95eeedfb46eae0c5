package audit

import (
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// Entry is one line of the log: one stage of one request.
type Entry = auditv1.Event

// Entries is a part of the log, in order.
type Entries []Entry

// Request describes requests. A field that is left empty matches anything.
type Request struct {
	User        string
	Verb        string // as RBAC has it: get, list, watch, create, update, patch, delete
	Resource    string // the plural, such as pods
	Subresource string
	Namespace   string
	Name        string
	Code        int // the HTTP status
}

// RequestOf describes the request that an entry belongs to.
func RequestOf(entry Entry) Request {
	r := Request{User: entry.User.Username, Verb: entry.Verb}
	if ref := entry.ObjectRef; ref != nil {
		r.Resource, r.Subresource, r.Namespace, r.Name = ref.Resource, ref.Subresource, ref.Namespace, ref.Name
	}
	if entry.ResponseStatus != nil {
		r.Code = int(entry.ResponseStatus.Code)
	}
	return r
}

func fits[T comparable](want, got T) bool {
	var unset T
	return want == unset || want == got
}

func (r Request) matches(entry Entry) bool {
	got := RequestOf(entry)
	return fits(r.User, got.User) && fits(r.Verb, got.Verb) && fits(r.Resource, got.Resource) &&
		fits(r.Subresource, got.Subresource) && fits(r.Namespace, got.Namespace) && fits(r.Name, got.Name) && fits(r.Code, got.Code)
}

// String reads like "create pods/eviction web/db-0 by alice -> 429".
func (r Request) String() string {
	words := []string{r.Verb, path.Join(r.Resource, r.Subresource), path.Join(r.Namespace, r.Name)}
	if r.User != "" {
		words = append(words, "by", r.User)
	}
	if r.Code != 0 {
		words = append(words, fmt.Sprint("-> ", r.Code))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// Where returns the entries that fit the description.
func (entries Entries) Where(r Request) Entries {
	var found Entries
	for _, entry := range entries {
		if r.matches(entry) {
			found = append(found, entry)
		}
	}
	return found
}

// Requests returns one entry for each request, its latest stage, in the order in which the requests first appear.
func (entries Entries) Requests() Entries {
	var requests Entries
	index := map[types.UID]int{}
	for _, entry := range entries {
		if i, seen := index[entry.AuditID]; seen {
			requests[i] = entry
			continue
		}
		index[entry.AuditID] = len(requests)
		requests = append(requests, entry)
	}
	return requests
}
