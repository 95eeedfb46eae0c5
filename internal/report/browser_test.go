//go:build browser

package report

import (
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record/evidence"
)

// mergedPage has a failure r0 with evidence, and r4, which is the same requirement passing on kind.
func mergedPage(t *testing.T) string {
	g := NewWithT(t)
	r, err := Read("testdata/schema-1")
	g.Expect(err).NotTo(HaveOccurred())
	r.Results = append(r.Results, Result{ID: r.Results[0].ID, Subject: "example", Outcome: Passed, Plane: "kind"},
		Result{ID: "other/thing", Outcome: Passed})
	entries := append([]evidence.Entry{{Time: r.Results[0].Started.Add(time.Second), Lane: evidence.Log, Summary: "retrying"}}, r.Results[0].Timeline...)
	entries[2].Raw = evidence.Raw(map[string]int{"status": 401})
	dir := t.TempDir()
	g.Expect(evidence.Write(filepath.Join(dir, r.Results[0].Evidence), entries)).To(Succeed())
	g.Expect(Write(dir, r)).To(Succeed())
	return "file://" + filepath.Join(dir, htmlFile)
}

// written returns the address of a page, once it has been written.
func written(report func(*testing.T, string) *Report) func(*testing.T) string {
	return func(t *testing.T) string {
		dir := t.TempDir()
		NewWithT(t).Expect(Write(dir, report(t, dir))).To(Succeed())
		return "file://" + filepath.Join(dir, htmlFile)
	}
}

func TestPageInChromium(t *testing.T) { inEveryView(t, checkSuitePage) }

func checkSuitePage(b viewer) {
	check, visible, focused := b.check, b.visible, b.focused

	check("the verdict comes first", mergedPage, func(g *WithT) {
		g.Expect(b.eval("document.body.innerText")).To(HavePrefix("nonconformant\n"))
		g.Expect(b.eval(`[...document.querySelectorAll("#r0 .titles text")].map(e => e.textContent)`)).To(
			HaveExactElements("fault", "API", "Events", "status", "cloud", "log"))
	})

	check("filter", mergedPage, func(g *WithT) {
		b.press("/", "B", "a", "d", " ", "k", "i")
		g.Expect(visible(".result")).To(ConsistOf("r4"))
		g.Expect(visible(".suite")).To(ConsistOf("infra-errors"))
		g.Expect(visible("#matrix tbody tr")).To(ConsistOf("infra-errors/bad-password"))
		b.press("Escape")
		g.Expect(visible(".result")).To(HaveLen(6))
		b.press("Tab", " ")
		g.Expect(visible(".result")).To(ConsistOf("r1", "r2", "r3", "r4", "r5"))
		g.Expect(b.eval(`document.getElementById("shown").textContent`)).To(Equal("5 of 6"))
		b.click("#matrix a.failed")
		g.Expect(focused()).To(Equal("r0"))
		g.Expect(visible(".result")).To(HaveLen(6))
	})

	check("keyboard", mergedPage, func(g *WithT) {
		b.press("j", "j")
		g.Expect(focused()).To(Equal("r2"))
		b.press("Enter")
		g.Expect(visible(".result[open]")).To(ConsistOf("r0", "r2"))
		b.press("k")
		b.tabTo("#r0-e1 summary")
		g.Expect(b.eval("document.body.innerText")).NotTo(ContainSubstring(`"status": 401`))
		b.press("Enter")
		g.Expect(b.eval("document.body.innerText")).To(ContainSubstring(`"status": 401`))
	})

	check("a mark opens its entry", mergedPage, func(g *WithT) {
		g.Expect(visible(".entries details[open]")).To(BeEmpty())
		b.click("#r0 a.log circle")
		g.Expect(visible(".entries details[open]")).To(ConsistOf("r0-e3"))
	})

	check("what differs between planes comes first", mergedPage, func(g *WithT) {
		g.Expect(b.text("main section")).To(MatchRegexp(`^What differs[^/]*infra-errors/bad-password\s+FAIL\s+PASS`))
	})

	check("light and dark", mergedPage, func(g *WithT) {
		const background, light, dark = "getComputedStyle(document.body).backgroundColor", "rgb(255, 255, 255)", "rgb(15, 19, 24)"
		for _, scheme := range [][2]string{{"light", light}, {"dark", dark}} {
			b.prefer(scheme[0])
			g.Expect(b.eval(background)).To(Equal(scheme[1]))
		}
		b.click("#theme")
		g.Expect(b.eval(background)).To(Equal(light))
	})

	for name, report := range map[string]func(*testing.T, string) *Report{"a suite": hostileReport, "a sweep": hostileSweep} {
		check("hostile text in "+name, written(report), func(g *WithT) {
			g.Expect(b.eval("document.body.innerText")).To(ContainSubstring("<script>window.injected=1</script>"))
			g.Expect(b.eval(`document.querySelectorAll("script, img, [onerror]").length`)).To(BeEquivalentTo(1))
			// Had escaping failed, the policy would still stop a script.
			g.Expect(b.complaints).To(BeEmpty())
			g.Expect(b.eval(`document.body.append(Object.assign(document.createElement("script"), {text: "window.injected=1"})); window.injected`)).To(BeNil())
			b.complaints = nil
		})
	}
}
