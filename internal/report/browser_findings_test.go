//go:build browser

package report

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var rankedPage = written(rankedReport)

// changed is the page of rankedReport after a change.
func changed(change func(*Report)) func(*testing.T) string {
	return written(func(t *testing.T, dir string) *Report {
		r := rankedReport(t, dir)
		change(r)
		return r
	})
}

// search types a text into the search field, and returns the results that are left.
func (v viewer) search(text string) any {
	v.press("Escape", "/")
	v.call("Input.insertText", params{"text": text})
	v.eval("document.activeElement.blur()")
	return v.visible(".result")
}

// navigate runs a script that moves in the page's history, and waits until the page has followed.
func (v viewer) navigate(script string) {
	v.eval(`new Promise(done => { addEventListener("popstate", () => setTimeout(done), {once: true}); ` + script + ` })`)
}

func TestTheRankedListInChromium(t *testing.T) {
	inEveryView(t, func(b viewer) {
		b.check("it comes first", rankedPage, func(g *WithT) {
			g.Expect(b.eval(`document.querySelector("#ranking li:nth-child(4)").getBoundingClientRect().bottom`)).To(BeNumerically("<", 800))
			g.Expect(b.text("#ranking ol")).To(MatchRegexp(`^Widget w has lost its Secret {a}.\s+new · destroys or leaks · toy/no-harm.create@a · internal/my widget.go:42 · 1 trial` +
				`\s+nothing for 15s\s+new · is silent .*\s+lastError . stays\s+accepted .*\s+90 Events\s+old .*\s+it does not crash\s+unconfirmed `))
			g.Expect(b.visible("main section")).To(HaveExactElements("ranking", "notes", "New findings", "Accepted findings", "Findings that the base has too",
				"Findings that no replay has confirmed", "coverage", "The trials of toy that broke a rule", "The other trials of toy"))
			g.Expect(b.text("#notes li")).To(MatchRegexp(`^the subject ignored SIGTERM\s+toy/create.create-secrets.killed$`))
			g.Expect(b.text("#r4 .facts")).To(And(ContainSubstring("internal/my widget.go:42"), ContainSubstring("internal/controller.go:7"),
				ContainSubstring("deleting the Secret"), ContainSubstring("Check the owner.")))
			b.click("#ranking li:nth-child(2) a")
			g.Expect(b.focused()).To(Equal("r0"))
			g.Expect(b.text("#r0 .accept-command")).To(Equal("telltale accept out tells.create.create-secrets --why 'WHY IT IS SO'"))
			b.click("#ranking li:nth-child(3) a")
			g.Expect(b.text("#r1 .facts")).To(ContainSubstring("never cleared"))
		})

		b.check("of a merged report", written(mergedSweep), func(g *WithT) {
			g.Expect(b.text("#ranking")).To(MatchRegexp(`(?s)new · is silent · \S+ \[v1.37.2 on envtest\].*accepted · is silent · \S+ \[v1.36.0 on envtest\]`))
			g.Expect(b.text("#resume")).To(And(ContainSubstring("--out out-v1.36.0 --resume"), Not(ContainSubstring("v1.37.2"))))
			b.click("#coverage a[data-id$=failing]")
			g.Expect(b.text(fmt.Sprint("#", b.focused()))).To(And(ContainSubstring("toy/create.create-secrets.failing [v1.37.2"), ContainSubstring("500 (injected)")))
		})
	})
}

func TestEndingsInChromium(t *testing.T) {
	const resume = "telltale sweep 'my workload.yaml' --out out --resume"
	inEveryView(t, func(b viewer) {
		for id, c := range map[string]struct {
			change func(*Report)
			says   string
		}{
			"interrupted": {func(r *Report) { r.Interrupted = true }, "The sweep was interrupted."},
			"budget":      {func(r *Report) { r.OutOfBudget = true }, "The time budget ran out."},
			"starved":     {func(r *Report) { r.Results[2].Outcome, r.Results[2].Starved = Error, true }, "says nothing about the operator"},
			"erred":       {func(r *Report) { r.Results[2].Stop(fmt.Errorf("the subject did not start")) }, "toy/create.create-secrets.killed: the subject did not start"},
		} {
			b.check(id, changed(c.change), func(g *WithT) {
				g.Expect(b.visible(".ending")).To(HaveExactElements(id, "resume"))
				g.Expect(b.text("#" + id)).To(ContainSubstring(c.says))
				b.click("#resume .copy")
				g.Expect(b.eval("getSelection().toString().trim()")).To(Equal(resume))
			})
		}
	})
}

func TestFindingOnesWayInChromium(t *testing.T) {
	inEveryView(t, func(b viewer) {
		b.check("search", rankedPage, func(g *WithT) {
			g.Expect(b.visible(".ending")).To(BeEmpty())
			g.Expect(b.search("toy/no-harm.create@b")).To(ConsistOf("r4"))
			g.Expect(b.visible("#ranking li")).To(HaveLen(1))
			g.Expect(b.search("toy/create.create-secrets.failing")).To(ConsistOf("r0", "r8"))
			g.Expect(b.search("500")).To(ConsistOf("r8"))
			for _, number := range []string{"429", "4290", "9429"} {
				g.Expect(b.search(number)).To(BeEmpty(), number)
			}
			g.Expect(b.search("0b429c1e-4290")).To(ConsistOf("r8"))
			for _, id := range []string{"toy/delete.delete-secrets.refused", "toy/delete.delete-secrets.delayed"} {
				g.Expect(b.search(id)).To(BeEmpty())
				g.Expect(b.visible("#coverage tbody tr, #nothing")).To(ConsistOf("delete secrets"))
				g.Expect(b.eval(`document.querySelector("#coverage .hit").dataset.id`)).To(Equal(id))
			}
		})

		b.check("links", rankedPage, func(g *WithT) {
			for name, row := range map[string]string{
				"toy/no-harm.create%40a": "r4", "toy%2Frecovers.stale-error": "r1", "toy/no-harm.create@b": "r4", "create.create-secrets.failing": "r8",
				"toy/running.subject.hour": "r5",
			} {
				b.navigate(`location.hash = "` + name + `"`)
				g.Expect(b.focused()).To(Equal(row), name)
			}
			for name, says := range map[string]string{"toy/tells.fixed%": "has no result toy/tells.fixed%.", "toy/delete.delete-secrets.refused": "did not run"} {
				b.navigate(`location.hash = "` + name + `"`)
				g.Expect(b.text("#gone")).To(ContainSubstring(says))
			}
			b.click("#ranking a")
			g.Expect(b.text("#gone")).To(BeEmpty())
		})

		b.check("from the coverage to a trial and back", rankedPage, func(g *WithT) {
			const cell = "#coverage a[data-id$=failing]"
			before := b.centre(cell)[1]
			b.click(cell)
			g.Expect(b.focused()).To(Equal("r8"))
			b.click("#r8 a.injected path") // the mark of another call is at the same place
			g.Expect(b.visible(".entries details[open]")).To(ConsistOf("r8-e0"))
			b.click("#r8 .related a")
			g.Expect(b.focused()).To(Equal("r0"))
			b.navigate("history.back()")
			b.navigate("history.back()")
			g.Expect(b.eval(`document.activeElement.matches("` + cell + `")`)).To(BeTrue())
			g.Expect(b.eval("{ const box = document.activeElement.getBoundingClientRect(); box.y + box.height / 2 }")).To(BeNumerically("~", before, 2))
		})

		b.check("the widest coverage", changed(func(r *Report) {
			for i := range maxFaults {
				fault := fmt.Sprint("token-expired-", i)
				r.Plan = append(r.Plan, Trial{ID: "toy/update.x." + fault, Phase: "update", Target: "update " + strings.Repeat("rabbitmqclusters.", 4), Fault: fault})
			}
		}), func(g *WithT) {
			const scroll = `{ const e = document.querySelector(".crowded").parentElement; e.scrollLeft = 5000; `
			g.Expect(b.eval(scroll+`innerWidth < 1280 || e.scrollWidth <= e.clientWidth }`)).To(BeTrue(), "a column is hidden")
			g.Expect(b.eval(scroll+`e.querySelector("tbody th").getBoundingClientRect().left - e.getBoundingClientRect().left }`)).To(BeZero(), "the row's name has moved")
		})
	})
}
