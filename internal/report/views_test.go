//go:build browser

package report

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
)

// viewer is a tab with a theme and a width.
type viewer struct {
	*tab
	parent *testing.T
	theme  string
}

// inEveryView runs checks on a light desktop and on a dark phone. A theme changes only colours, and a width only the layout.
func inEveryView(t *testing.T, checks func(viewer)) {
	b := newTab(t)
	for theme, width := range map[string]int{"light": 1280, "dark": 375} {
		t.Run(fmt.Sprint(theme, "-", width), func(t *testing.T) {
			b.t = t
			b.call("Emulation.setDeviceMetricsOverride", params{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
			checks(viewer{b, t, theme})
		})
	}
}

// check opens a page and tests it. Every page must also keep off the network, fit the width, and have text that can be read.
func (v viewer) check(name string, write func(*testing.T) string, test func(g *WithT)) {
	v.parent.Run(name, func(t *testing.T) {
		g, url := NewWithT(t), write(t)
		v.t, v.complaints = t, nil
		v.prefer(v.theme)
		v.open(url)
		test(g)
		g.Expect(v.requests).To(HaveEach(Or(HavePrefix(url), HavePrefix("data:"))))
		g.Expect(v.complaints).To(BeEmpty())
		g.Expect(v.eval("document.documentElement.scrollWidth - document.documentElement.clientWidth")).To(BeZero(), "the page is too wide")
		g.Expect(v.eval(faintText)).To(BeEmpty())
	})
}

// faintText lists the visible texts with less than WCAG's contrast of 4.5 to what is behind them.
const faintText = `{
	const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const luminance = (colours) => {
		for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
	[...document.querySelectorAll("body :not(svg *)")].filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()))
		.filter(e => Math.abs(Math.log(luminance([getComputedStyle(e).color]) / luminance(behind(e)))) < Math.log(4.5)).map(e => e.outerHTML.slice(0, 100))
}`

func (v viewer) prefer(theme string) {
	v.call("Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": theme}}})
}

// visible names the elements that can be seen, by their id or their first child's text.
func (v viewer) visible(selector string) any {
	return v.eval(`[...document.querySelectorAll("` + selector + `")].filter(e => e.checkVisibility()).map(e => e.id || e.firstElementChild.textContent)`)
}

// text is what a reader sees of an element.
func (v viewer) text(selector string) any {
	return v.eval(`{ const e = document.querySelector("` + selector + `"); e.scrollIntoView();
		new Promise(done => requestAnimationFrame(() => setTimeout(() => done(e.checkVisibility() ? e.innerText : "")))) }`)
}

func (v viewer) focused() any { return v.eval(`document.activeElement.closest("[id]").id`) }

// tabTo presses Tab until an element has the focus.
func (v viewer) tabTo(selector string) {
	v.t.Helper()
	for range 100 {
		v.press("Tab")
		if v.eval(`document.activeElement.matches("`+selector+`")`) == true {
			return
		}
	}
	v.t.Fatalf("Tab does not reach %s", selector)
}
