//go:build browser

package report

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// tab drives a page of headless Chromium over the DevTools protocol, on a pipe so that no port is opened.
type tab struct {
	t       testing.TB
	to      *os.File
	from    *bufio.Reader
	session string
	calls   int
	loaded  bool
	// requests has every URL that the page asked for, and complaints its exceptions and policy violations.
	requests, complaints []string
}

type params map[string]any

type reply struct {
	ID     int
	Method string
	Params json.RawMessage
	Error  json.RawMessage
	Result struct {
		TargetID, SessionID, ErrorText string
		ExceptionDetails               json.RawMessage
		Result                         struct{ Value any }
	}
}

// newTab starts the browser that $CHROMIUM names, or else chromium.
func newTab(t testing.TB) *tab {
	g := NewWithT(t)
	theirIn, to, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	from, theirOut, err := os.Pipe()
	g.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), "--headless", "--disable-gpu", "--disable-quic",
		"--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	g.Expect(cmd.Start()).To(Succeed())
	_, _ = theirIn.Close(), theirOut.Close()
	t.Cleanup(func() {
		_, _ = to.WriteString(`{"id":0,"method":"Browser.close"}` + "\x00")
		_ = cmd.Wait()
		_, _ = to.Close(), from.Close()
		cancel()
	})
	b := &tab{t: t, to: to, from: bufio.NewReader(from)}
	target := b.call("Target.createTarget", params{"url": "about:blank"}).Result.TargetID
	b.session = b.call("Target.attachToTarget", params{"targetId": target, "flatten": true}).Result.SessionID
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.call(domain+".enable", params{})
	}
	return b
}

func (b *tab) call(method string, arguments params) reply {
	b.t.Helper()
	b.calls++
	message := params{"id": b.calls, "method": method, "params": arguments}
	if b.session != "" {
		message["sessionId"] = b.session
	}
	data, err := json.Marshal(message)
	if err == nil {
		_, err = b.to.Write(append(data, 0))
	}
	if err != nil {
		b.t.Fatal(err)
	}
	for {
		if r := b.receive(); r.ID == b.calls {
			if r.Error != nil || r.Result.ExceptionDetails != nil {
				b.t.Fatalf("%s %v: %s%s", method, arguments, r.Error, r.Result.ExceptionDetails)
			}
			return r
		}
	}
}

func (b *tab) receive() reply {
	var r reply
	data, err := b.from.ReadBytes(0)
	if err == nil {
		err = json.Unmarshal(data[:len(data)-1], &r)
	}
	if err != nil {
		b.t.Fatalf("reading from the browser: %v", err)
	}
	switch r.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		_ = json.Unmarshal(r.Params, &event)
		b.requests = append(b.requests, event.Request.URL)
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.complaints = append(b.complaints, string(r.Params))
	}
	return r
}

func (b *tab) open(url string) {
	b.loaded, b.requests = false, nil
	if failure := b.call("Page.navigate", params{"url": url}).Result.ErrorText; failure != "" {
		b.t.Fatalf("opening %s: %s", url, failure)
	}
	for !b.loaded || b.eval("location.protocol + document.readyState") != "file:complete" {
		b.receive()
	}
}

func (b *tab) eval(script string) any {
	b.t.Helper()
	return b.call("Runtime.evaluate", params{"expression": script, "returnByValue": true, "awaitPromise": true}).Result.Result.Value
}

// press sends real key events: a character, or Enter, Escape or Tab.
func (b *tab) press(keys ...string) {
	for _, key := range keys {
		code := map[string]int{"Enter": 13, "Escape": 27, "Tab": 9, " ": 32}[key]
		text := map[string]string{"Enter": "\r"}[key]
		if len(key) == 1 {
			text = key
		}
		b.call("Input.dispatchKeyEvent", params{"type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code})
		b.call("Input.dispatchKeyEvent", params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
	}
}

// centre scrolls to an element, and returns its middle once that stays in place. Closed rows get their real height only when they come
// into view, which moves what is below them.
func (b *tab) centre(selector string) []any {
	return b.eval(`(async () => {
		const e = document.querySelector("` + selector + `");
		const middle = () => { const box = e.getBoundingClientRect(); return [box.x + box.width / 2, box.y + box.height / 2]; };
		const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
		for (;;) {
			e.scrollIntoView({block: "center"});
			const before = middle();
			await frame();
			await frame();
			if (String(middle()) === String(before)) return before;
		}
	})()`).([]any)
}

// click presses the mouse on the middle of an element.
func (b *tab) click(selector string) {
	point := b.centre(selector)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1})
	}
}
