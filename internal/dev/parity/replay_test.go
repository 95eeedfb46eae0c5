package main

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheFakeAnswersAsKeystoneDid(t *testing.T) { replay(t, "keystone") }

func TestTheFakeAnswersAsNeutronDid(t *testing.T) { replay(t, "neutron") }

func replay(t *testing.T, service string) {
	g := NewWithT(t)
	exchanges, err := recordings(service)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(exchanges).NotTo(BeEmpty())
	fake, stop, err := startFake(t.Context(), service)
	g.Expect(err).NotTo(HaveOccurred())
	defer stop()

	for _, e := range exchanges {
		got, err := fake.send(t.Context(), e.Request)
		g.Expect(err).NotTo(HaveOccurred(), e.Case)
		if difference := e.compare(e.Response, got); difference != "" {
			t.Errorf("%s\n  %s", e.Case, difference)
		}
	}
}

func TestOnlyIDsAndTimesAreOverlooked(t *testing.T) {
	g := NewWithT(t)
	answer := func(status int, contentType, message string) response {
		return response{status, map[string]string{"content-type": contentType}, map[string]any{"message": message}}
	}
	keystone := answer(401, "application/json", "user 5d0dd24171da40af9fbddda3ecc323f6 at 2026-01-02T03:04:05\nmore")

	same := answer(401, "application/json", "user 8b69bc5fdecd4c7ea0a2ad4da1c408a5 at 2027-06-07T08:09:10\nmore")
	g.Expect(exchange{}.compare(keystone, same)).To(BeEmpty())
	for _, other := range []response{
		{403, same.Headers, same.Body},
		{401, nil, same.Body},
		answer(401, "application/json", "user alice at 2027-06-07T08:09:10\nmore"),
		answer(401, "application/json", "user 8b69bc5fdecd4c7ea0a2ad4da1c408a5 at 2027-06-07T08:09:10"),
	} {
		g.Expect(exchange{}.compare(keystone, other)).NotTo(BeEmpty(), "%s", other)
	}
}
