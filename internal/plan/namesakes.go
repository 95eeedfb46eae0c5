package plan

import (
	"regexp"
	"slices"

	"github.com/telltale/telltale/internal/fault"
	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/trial/step"
)

const oneNamespace = "a copy in another namespace, since the subject or the sample is tied to one"

// namesakes makes a copy of the objects in another namespace, and deletes it or that namespace.
func namesakes(p *Plan, c cleanRuns) {
	if !slices.Contains(c.phases(), record.Delete) || !slices.ContainsFunc(c.first.Applied, func(applied record.Ref) bool { return applied.Namespace != "" }) {
		return
	}
	if !c.canMove() {
		p.drop(oneNamespace, 2)
		return
	}
	for _, f := range []*step.Inject{
		inject(fault.Namesake, scenario.Fault{}, record.Running, "namesake"), inject(fault.Namespace, scenario.Fault{}, record.Running, "namespace"),
	} {
		p.add(f, append(submit(record.Create), f), "")
	}
}

// canMove reports whether the applied objects are in one namespace that their specs do not name, and are watched in all.
func (c cleanRuns) canMove() bool {
	home := c.first.Applied[0].Namespace
	namesHome := regexp.MustCompile(`(?i)namespace\w*":"` + home + `"|\.` + home + `\.svc`)
	for _, v := range c.first.Versions {
		if c.first.IsApplied(v.UID) && (v.Namespace != home || namesHome.Match(printable.JSON(v.Content["spec"]))) {
			return false
		}
	}
	return !slices.ContainsFunc(c.first.Applied, func(applied record.Ref) bool {
		return !c.both("", func(request record.Request) bool {
			return request.Resource == applied.Resource && request.IsListOrWatch() && request.Target == ""
		})
	})
}
