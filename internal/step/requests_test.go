package step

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
		trial          record.Trial
		requests, want string
	}{
		{record.Trial{Call: get}, "abab", "abab"},
		{record.Trial{Call: get, Target: "b"}, "abcab", ".b..b"},
		{record.Trial{Call: get, Nth: 2}, "aabcab", "..b..b"},
		{record.Trial{Call: create, Nth: 2}, "abca", ".bc."},
		{record.Trial{Call: create, Nth: 3}, "----", "..--"},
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
