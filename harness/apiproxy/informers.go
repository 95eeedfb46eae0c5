package apiproxy

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file finds the lists of the informers that name no resource version, as those of most clients outside Go do.

// listing is the latest attempt to read a collection: the lists that failed, and then the pages of the one that succeeded.
type listing struct {
	// version is empty until a list has succeeded.
	version string
	amends  []func(func(*Call))
}

// noteList remembers a list, until a watch goes on from it or another list takes its place.
func (p *Proxy) noteList(call *arrival) {
	p.locked(func() {
		l := p.listings[call.collection()]
		if l.version != "" && call.query.Get("continue") == "" {
			l = listing{}
		}
		l.amends = append(l.amends, call.amend)
		p.listings[call.collection()] = l
	})
}

// noteListed remembers the version that a list has returned.
func (p *Proxy) noteListed(call *arrival, response *http.Response) {
	var list metav1.List
	peek(response, &list)
	p.locked(func() {
		p.listings[call.collection()] = listing{list.ResourceVersion, p.listings[call.collection()].amends}
	})
}

// noteWatch marks the lists from whose version a watch goes on.
func (p *Proxy) noteWatch(call *arrival) {
	var l listing
	p.locked(func() { l = p.listings[call.collection()] })
	if l.version != "" && l.version == call.query.Get("resourceVersion") {
		for _, amend := range l.amends {
			amend(func(c *Call) { c.Informer = true })
		}
	}
}
