//go:build browser

package report

import (
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var sweepPage = written(func(t *testing.T, dir string) *Report { return sweptReport(t, dir, 0) })

func TestAFindingInChromium(t *testing.T) {
	inEveryView(t, func(b viewer) {
		b.check("its first lines", sweepPage, func(g *WithT) {
			g.Expect(b.text("#r0 .facts")).To(MatchRegexp(`(?s)^object\s+Widget default/w\s+fault\s+create secrets is refused\s+said\s+Normal Syncing\s.*` +
				`again\s+telltale sweep 'my workload.yaml' --out out/again/x --focus \S+\s*Copy\s+pin\s+telltale pin out tells.create.create-secrets`))
		})

		b.check("beside the clean run", sweepPage, func(g *WithT) {
			g.Expect(b.text("#r0 .calls tbody")).To(MatchRegexp(`create secrets default/w\s+create\s+201\s+403 ×12`))
			g.Expect(b.text("#r0 .contrast .cut")).To(ContainSubstring("7 later ones are only in the trial's record"))
			g.Expect(b.text("#r0 .sides .clean .only")).To(ContainSubstring("ready: true"))
			g.Expect(b.text("#r0 .sides .trial")).To(And(MatchRegexp(`\+30.000s\s+the fault fires`), Not(ContainSubstring("ready"))))
			g.Expect(b.text("#r0 .entries")).To(MatchRegexp(`\+30.000s\s+fault\s+the fault fires`))
			g.Expect(b.text("#r0 .end")).To(Equal("− Secret default/w"))
		})

		b.check("the log around the fault", sweepPage, func(g *WithT) {
			g.Expect(b.text("#r0 .entries")).To(And(ContainSubstring("line 2999."), ContainSubstring("line 3005."), Not(ContainSubstring("line 3100."))))
			b.tabTo("#r0 .more")
			b.press(" ")
			g.Expect(b.text("#r0 .entries")).To(And(ContainSubstring("line 3100."), Not(ContainSubstring("line 10."))))
			g.Expect(b.text("#r0 .body > .cut")).To(MatchRegexp(`^\d+ entries far from the fault are left out. All are in evidence/chatter/timeline.txt`))
		})

		b.check("the call that was failed, with its repeats", sweepPage, func(g *WithT) {
			g.Expect(b.visible("#r0 details:is(.api, .event)")).To(HaveLen(2))
			g.Expect(b.text("#r0 details.event")).To(ContainSubstring("Normal Syncing ×12"))
			g.Expect(b.eval(`[...document.querySelectorAll("#r0 svg .count")].map(e => e.textContent)`)).To(ConsistOf("×12", "×12"))
			b.tabTo("#r0 .api.injected summary")
			b.press("Enter")
			g.Expect(b.text("#r0 .api.injected pre")).To(And(ContainSubstring(`"method": "POST"`), ContainSubstring(`"reason": "Forbidden"`)))
		})

		b.check("lines to copy", sweepPage, func(g *WithT) {
			for selector, text := range map[string]string{
				".accept": "accepted:\n  tells.create.create-secrets: WHY IT IS SO", ".pin": "telltale pin out tells.create.create-secrets",
				".command": "telltale sweep 'my workload.yaml' --out out/again/x --focus create.create-secrets.refused",
			} {
				b.tabTo("#r0 " + selector + " + .copy")
				b.press("Enter")
				g.Expect(b.eval("getSelection().toString().trim()")).To(Equal(text))
			}
		})
	})
}

func TestASweepInChromium(t *testing.T) {
	inEveryView(t, func(b viewer) {
		b.check("what was covered", sweepPage, func(g *WithT) {
			g.Expect(b.visible("main section")).To(HaveExactElements("ranking", "New findings", "Accepted findings", "coverage", "The other trials of toy"))
			g.Expect(b.text("#coverage .phase table")).To(MatchRegexp(`refused\s+failing\s+killed\s+create secrets\s+✗\s+✗\s+✓\s+patch widgets\s+a`))
			g.Expect(b.text("#coverage .phase + .phase table")).To(MatchRegexp(`delete secrets\s+○\s+s\s+list nodes\s+\?`))
			b.tabTo("#coverage a.passed")
			b.press("Enter")
			g.Expect(b.focused()).To(Equal("r2"))
			g.Expect(b.visible(".result[open]")).To(ContainElement("r2"))
		})

		for word, interrupted := range map[string]bool{"is partial": false, "was interrupted": true} {
			b.check("it "+word, written(func(t *testing.T, dir string) *Report {
				r := sweptReport(t, dir, 0)
				r.Interrupted = interrupted
				return r
			}), func(g *WithT) {
				b.tabTo("#not-run summary")
				b.press("Enter")
				g.Expect(b.text("header")).To(MatchRegexp(`This run ` + word + `: 1 trial did not run\s+toy/delete.delete-secrets.refused`))
				g.Expect(b.text("body")).NotTo(ContainSubstring("equirement"))
			})
		}

		b.check("a link opens its result", sweepPage, func(g *WithT) {
			b.press("j", "j", "Enter")
			address := b.eval("location.href").(string)
			g.Expect(address).To(HaveSuffix("#toy/recovers.stale-error"))
			g.Expect(b.eval(`document.querySelector("#r1 .link").href`)).To(Equal(address))
			b.open(sweepPage(b.parent))
			g.Expect(b.visible(".result[open]")).To(ConsistOf("r0"))
			b.open(address)
			g.Expect(b.visible(".result[open]")).To(ConsistOf("r0", "r1"))
			g.Expect(b.focused()).To(Equal("r1"))
		})

		b.check("search", sweepPage, func(g *WithT) {
			g.Expect(b.search("never fired")).To(ConsistOf("r3"))
			g.Expect(b.search("forbidden")).To(ConsistOf("r0"))
			g.Expect(b.search("line 3100.")).To(ConsistOf("r0"))
			g.Expect(b.text("#r0 .hit")).To(ContainSubstring("line 3100."))
			g.Expect(b.text("#nothing")).To(BeEmpty())
			g.Expect(b.search("zebra")).To(BeEmpty())
			g.Expect(b.text("#nothing")).To(HavePrefix("Nothing on this page matches."))
		})
	})
}

// BenchmarkOpeningASweep sets the time until a page of 2,000 trials has been drawn beside that for a page of six.
func BenchmarkOpeningASweep(b *testing.B) {
	browser, seconds := newTab(b), map[int]float64{}
	for _, more := range []int{0, 2000} {
		dir := b.TempDir()
		NewWithT(b).Expect(Write(dir, sweptReport(b, dir, more))).To(Succeed())
		const times = 5
		for range times {
			begun := time.Now()
			browser.open("file://" + filepath.Join(dir, htmlFile))
			browser.eval("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
			seconds[more] += time.Since(begun).Seconds() / times
		}
	}
	b.ReportMetric(seconds[2000], "s/open")
	b.ReportMetric(seconds[2000]/seconds[0], "×small")
}
