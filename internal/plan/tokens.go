package plan

import (
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/record"
)

// tokens lets the cloud's token expire, and that of a pod. Clusters commonly stretch the life of a pod's token to a year.
func tokens(p *Plan, c cleanRuns) {
	for _, phase := range c.phases() {
		if c.both(phase, func(request record.Request) bool {
			return request.Outside() && request.Service != record.Identity && !slices.Contains(c.Services, request.Service)
		}) {
			f := inject(fault.CloudToken, scenario.Fault{Service: record.Identity}, phase, "cloud")
			p.add(f, c.wholeLife(f, nil), "")
		}
	}
	if c.Deployed {
		f := inject(fault.APIToken, scenario.Fault{}, record.Create, "apiserver")
		p.add(f, c.wholeLife(f, nil), onlyStrict)
	}
}
