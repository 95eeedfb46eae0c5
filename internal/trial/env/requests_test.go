package env

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

func TestAFaultAimsAtItsObject(t *testing.T) {
	get, create := record.Call{Verb: "get"}, record.Call{Verb: "create"}
	// A request for "-" names no object. In want, those that are spared are dots.
	for _, c := range []struct {
		trial          record.Site
		requests, want string
	}{
		{record.Site{Call: get}, "abab", "abab"},
		{record.Site{Call: get, Target: "b"}, "abcab", ".b..b"},
		{record.Site{Call: get, Nth: 2}, "aabcab", "..b..b"},
		{record.Site{Call: create, Nth: 2}, "abca", ".bc."},
		{record.Site{Call: create, Nth: 3}, "----", "..--"},
	} {
		aims := aim(c.trial, 0, func(target string) string { return target })
		got := strings.Map(func(name rune) rune {
			if aims(record.Request{Target: string(name), Anonymous: name == '-'}) {
				return name
			}
			return '.'
		}, c.requests)
		NewWithT(t).Expect(got).To(Equal(c.want))
	}
}
