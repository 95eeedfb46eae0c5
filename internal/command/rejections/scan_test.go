package rejections

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

var zero = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

const (
	stock     = `"responseStatus":{"code":429,"message":"storage is (re)initializing"}`
	throttled = `"responseStatus":{"code":429}`
)

func annotated(prefix, reason string) string {
	return stock + `,"annotations":{"` + prefix + `/watch-reject-reason":"` + reason + `","` + prefix + `/watch-reject-message":"the cause"}`
}

// logLine is a watch of pods by alice, received n seconds after zero.
func logLine(n int, stage, rest string) string {
	return fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","auditID":"id-%d","stage":%q,"verb":"watch","user":{"username":"alice"},`+
		`"userAgent":"kubectl/v1.37.2 (linux/amd64)","objectRef":{"resource":"pods"},"requestReceivedTimestamp":%q,%s}`+"\n",
		n, stage, zero.Add(time.Duration(n)*time.Second).Format(time.RFC3339), rest)
}

func refusal(n int, rest string) string {
	return logLine(n, "RequestReceived", `"level":"Metadata"`) + logLine(n, "ResponseStarted", rest) + logLine(n, "ResponseComplete", rest)
}

func scan(t testing.TB, logs ...string) Summary {
	var s Scanner
	for i, log := range logs {
		if err := s.Scan(t.Context(), fmt.Sprint("log", i), strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
	}
	return s.Summary()
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestReasons(t *testing.T) {
	for name, c := range map[string]struct{ log, reason string }{
		"stock":                   {refusal(1, stock), StorageInitializing},
		"stock with a cause":      {refusal(1, strings.Replace(stock, `ing"`, `ing: webhook"`, 1)), StorageInitializing},
		"any prefix":              {refusal(1, annotated("example.com", "custom")), "custom"},
		"annotation alone":        {refusal(1, `"annotations":{"openshift.io\/watch-reject-reason":"custom"}`), "custom"},
		"another annotation":      {refusal(1, throttled+`,"annotations":{"x/not-watch-reject-reason":"custom"}`), TooManyRequests},
		"priority and fairness":   {refusal(1, throttled), TooManyRequests},
		"only the last stage":     {logLine(1, "ResponseStarted", throttled) + logLine(1, "ResponseComplete", stock), StorageInitializing},
		"only the first stage":    {logLine(1, "ResponseStarted", stock) + logLine(1, "ResponseComplete", throttled), StorageInitializing},
		"the last stage is lost":  {logLine(1, "ResponseStarted", stock), StorageInitializing},
		"a webhook's batch":       {`{"kind":"EventList","items":[` + strings.TrimSpace(logLine(1, "ResponseComplete", stock)) + "]}", StorageInitializing},
		"served":                  {refusal(429, `"responseStatus":{"code":200}`), ""},
		"forbidden":               {refusal(429, `"responseStatus":{"code":403}`), ""},
		"a list":                  {strings.ReplaceAll(refusal(1, stock+`,"x":"watch"`), `"verb":"watch"`, `"verb":"list"`), ""},
		"a body that looks alike": {refusal(1, `"responseStatus":{"code":200},"responseObject":{`+annotated("a", "b")+`}`), ""},
	} {
		t.Run(name, func(t *testing.T) {
			want := map[string]int{c.reason: 1}
			delete(want, "")
			NewWithT(t).Expect(scan(t, c.log)).To(And(HaveField("Reasons", want), HaveField("Damaged", 0)))
		})
	}
}

// The log has a served watch, a forbidden one, an eviction refused with 429, two watches refused by a held cache and one
// by priority and fairness.
func TestAStockServersLog(t *testing.T) {
	NewWithT(t).Expect(Files(t.Context(), []string{"testdata/stock-1.34.3.jsonl"}, nil)).To(And(
		HaveField("Reasons", map[string]int{StorageInitializing: 2, TooManyRequests: 1}), HaveField("Lines", 18), HaveField("Damaged", 0),
		HaveField("Groups", HaveEach(And(HaveField("Resource", "podtemplates"), HaveField("Annotated", 0))))))
}

func TestARequestCountsOnceAcrossFiles(t *testing.T) {
	g := NewWithT(t)
	older, newer := refusal(1, stock)+logLine(2, "ResponseStarted", stock), logLine(2, "ResponseComplete", stock)+refusal(3, stock)
	g.Expect(scan(t, newer, older, zipped(older+newer)).Groups).To(ConsistOf(
		HaveField("Span", Span{3, zero.Add(time.Second), zero.Add(3 * time.Second)})))
	g.Expect(scan(t, refusal(1, stock)+strings.ReplaceAll(refusal(2, stock), "id-2", "id-1")).Rejected).To(Equal(2),
		"a client that sends the same Audit-ID twice makes two requests")
}

func TestALogAsPeopleSaveIt(t *testing.T) {
	log := refusal(1, stock) + refusal(2, throttled)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
	for name, saved := range map[string]string{
		"BOM and CRLF":         "\uFEFF" + strings.ReplaceAll(log, "\n", "\r\n"),
		"UTF-16":               wide,
		"comments and blanks":  "# from node 1\n\n" + strings.ReplaceAll(log, "\n", " \n\n\t"),
		"no last line break":   strings.TrimSpace(log),
		"joined files":         refusal(1, stock) + "\uFEFF" + refusal(2, throttled),
		"entries run together": strings.ReplaceAll(log, "\n", ""),
		"CR alone":             strings.ReplaceAll(log, "\n", "\r"),
		"commas":               "// pasted\n" + strings.ReplaceAll(log, "\n", ",\n"),
		"joined gzip":          zipped("\uFEFF"+log[:100]) + zipped(log[100:]),
		"node names":           strings.ReplaceAll(log, `{"kind"`, `master-0 {"kind"`),
		"spaces":               strings.ReplaceAll(log, `":`, `": `),
		"lines of a few MiB":   strings.Replace(log, stock, stock+`,"x":"`+strings.Repeat("y", 3<<20)+`"`, 2),
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(scan(t, saved)).To(Equal(scan(t, log))) })
	}
}

func TestDamageIsReportedAndReadingGoesOn(t *testing.T) {
	whole := logLine(1, "ResponseComplete", stock)
	for name, c := range map[string]struct {
		line, problem string
		rejected      int
	}{
		"text":                   {"I0301 not JSON\n", notJSON, 1},
		"half a rejection":       {whole[:len(whole)-10] + "\n", notJSON, 1},
		"half of another":        {whole[:70] + "}}\n", notJSON, 1},
		"half, then a whole":     {whole[:70] + whole, "half-written", 2},
		"zeroes, then a whole":   {"\x00\x00\x00" + whole, "half-written", 2},
		"a time in another form": {strings.Replace(whole, "01T12", "01 12", 1), `"2026-03-01 12:00:01Z" is not in RFC 3339`, 2},
		"other JSON":             {`{"level":"info"}` + "\n", notAudit, 1},
		"half in a string":       {`{"log":` + quoted(whole[:90]) + "}\n", notJSON, 1},
		"half, up to a value":    {whole[:strings.Index(whole, `{"username"`)] + "\n", "half-written", 1},
		"the second half":        {whole[90:], notJSON, 1},
		"an array cut off":       {"[" + whole + "," + whole[:70] + "\n", "half-written", 2},
		"wrapped too deeply":     {strings.Repeat("[", 40) + strings.TrimSpace(whole) + strings.Repeat("]", 40) + "\n", "too deeply", 1},
		"a long string":          {`{"log":"` + strings.Repeat("x", 17<<20) + `"}` + "\n", tooLong, 1},
		"deep nesting":           {`{"auditID":` + strings.Repeat("[", 15<<20) + "\n", notJSON, 1},
		"too long":               {strings.Replace(whole, stock, stock+`,"x":[`+strings.Repeat("1,", 9<<20)+"1]", 1), tooLong, 1},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(scan(t, "\n"+c.line+refusal(2, stock))).To(And(HaveField("Rejected", c.rejected),
				HaveField("Damage", ConsistOf(And(HaveField("File", "log0"), HaveField("Line", 2), HaveField("Problem", ContainSubstring(c.problem)))))))
		})
	}
	NewWithT(t).Expect(scan(t, strings.Repeat("x\n", 50)).Warnings()).To(And(HaveLen(21), ContainElement("and 30 more damaged lines")))
}

func TestTruncatedGzipGivesWhatItHas(t *testing.T) {
	g := NewWithT(t)
	first, second := zipped(refusal(1, stock)+refusal(2, stock)), zipped(refusal(3, stock))
	for _, cut := range []string{first + second[:len(second)/2], first[:len(first)-4], first + "junk that is no gzip"} {
		g.Expect(scan(t, cut, refusal(4, stock))).To(And(HaveField("Rejected", 3),
			HaveField("Damage", ConsistOf(HaveField("Problem", ContainSubstring("cut off"))))))
	}
	g.Expect(scan(t, first[:5]).Damaged).To(Equal(1))
}

func TestErrors(t *testing.T) {
	g := NewWithT(t)
	var s Scanner
	broken := errors.New("bad disk")
	g.Expect(s.Scan(t.Context(), "x", io.MultiReader(strings.NewReader(refusal(1, stock)), iotest.ErrReader(broken)))).To(MatchError(broken))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(s.Scan(ended, "x", strings.NewReader("{}"))).To(MatchError(context.Canceled))

	dir := t.TempDir()
	g.Expect(Files(t.Context(), []string{"-", filepath.Join(dir, "absent")}, nil)).Error().To(MatchError(os.ErrNotExist))
	g.Expect(Files(t.Context(), []string{dir}, nil)).Error().To(MatchError(ContainSubstring("is a folder")))
	_, err := Files(t.Context(), []string{"-"}, strings.NewReader(`{"protoPayload":{"serviceName":"compute.googleapis.com","methodName":"v1.compute.instances.insert"}}`))
	g.Expect(err).To(MatchError(ContainSubstring("no audit entries (stdin:1: ")))
	for _, empty := range []string{"", "\n\r\n", "\uFEFF", "[]"} {
		_, err = Files(t.Context(), []string{"-"}, strings.NewReader(empty))
		g.Expect(err).To(MatchError(ContainSubstring("no audit entries")), empty)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(refusal(1, annotated("a", "b")) + refusal(2, throttled))
	f.Add(zipped(refusal(1, stock)))
	f.Add(`[{"log":` + quoted(refusal(1, stock)) + "}]")
	f.Add("\xff\xfe{\x00")
	f.Fuzz(func(t *testing.T, log string) {
		once, twice := scan(t, log), scan(t, log, log)
		if twice.Rejected != once.Rejected || twice.Damaged != 2*once.Damaged {
			t.Errorf("once: %+v\ntwice: %+v", once, twice)
		}
		var table strings.Builder
		if err := errors.Join(once.WriteTable(&table), once.WriteJSON(io.Discard)); err != nil || strings.ContainsAny(table.String(), "\x1b\r") {
			t.Errorf("%v in %q", err, table.String())
		}
	})
}
