package rejections

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
)

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func indented(text string) string {
	var b bytes.Buffer
	_ = json.Indent(&b, []byte(text), "", "  ")
	return b.String()
}

// flat joins the keys of an entry's levels, and lets rewrite change each key and value, or drop them.
func flat(entry string, rewrite func(key, value string) (string, string)) string {
	fields := map[string]string{}
	var walk func(string, gjson.Result)
	walk = func(path string, value gjson.Result) {
		if !value.IsObject() {
			if key, raw := rewrite(path[1:], value.Raw); key != "" {
				fields[key] = quoted(key) + ":" + raw
			}
			return
		}
		for key, part := range value.ForEach {
			walk(path+"."+key.Str, part)
		}
	}
	walk("", gjson.Parse(entry))
	return "{" + strings.Join(slices.Sorted(maps.Values(fields)), ",") + "}"
}

func without(keys ...string) func(string) string {
	return func(entry string) string {
		return flat(entry, func(key, value string) (string, string) {
			if slices.Contains(keys, key) {
				key = ""
			}
			return key, value
		})
	}
}

var exported = refusal(1, stock) + refusal(2, throttled) + refusal(3, annotated("example.com", "custom")) + refusal(4, `"responseStatus":{"code":200}`)

// each rewrites every entry of that log.
func each(separator string, rewrite func(string) string) string {
	entries := strings.Split(strings.TrimSpace(exported), "\n")
	for i := range entries {
		entries[i] = rewrite(entries[i])
	}
	return strings.Join(entries, separator)
}

func TestEveryExportGivesTheAnswerOfTheLog(t *testing.T) {
	same := func(entry string) string { return entry }
	around := func(before, after string) func(string) string {
		return func(e string) string { return before + e + after }
	}
	inString := func(before, after string) func(string) string {
		return func(e string) string { return before + quoted(e) + after }
	}
	rekeyed := func(rewrite func(key, value string) (string, string)) string {
		return each("\n", func(e string) string { return flat(e, rewrite) })
	}
	for name, export := range map[string]string{
		"an array":             "[" + each(",", same) + "]",
		"an indented array":    "// saved\r\n" + strings.ReplaceAll(indented("["+each(",", same)+"]"), "\n", "\r\n"),
		"indented entries":     each("\n", indented),
		"a wrapper":            each("\n", around(`{"time":1,"data":`, "}")),
		"a string":             each("\n", inString(`{"category":"kube-audit","properties":{"log":`, `,"pod":"a"}}`)),
		"strings in an array":  indented(`{"events":[` + each(",", inString(`{"message":`, "}")) + `,{"message":"I0301 \"audit {is} on\""}],"next":"x"}`),
		"bare strings":         each("\n", quoted),
		"a string in a string": each("\n", func(e string) string { return `{"a":` + quoted(`{"log":`+quoted("stdout F "+e+"\n")+"}") + "}" }),
		"one string":           `{"body":` + quoted(exported) + "}",
		"pairs":                `{"values":[` + each(",", inString(`["1",`, "]")) + "]}",
		"fields and values":    "[" + each(",\n", inString(`[{"field":"auditID","value":"x"},{"field":"@message","value":`, "}]")) + "]",
		"a prefix":             each("\n", around("2026-03-01T12:00:00+00:00 kube-apiserver-audit-0 ", "")),
		"an odd prefix":        each("\n", around("\x1b[32m[pod/a] {app=\"b\"} 5\" ", "")),
		"columns":              each("\n", around("EVENTS\t1\t", "\t2")),
		"CSV":                  each("\r\n", func(e string) string { return `1,"` + strings.ReplaceAll(e, `"`, `""`) + `"` }),
		"flattened":            each("\n", without()),
		"picked fields":        each("\n", func(e string) string { return `{"auditID":"x","_raw":` + quoted(e) + "}" }),
		"prefixed keys":        rekeyed(func(k, v string) (string, string) { return "kubernetes.audit." + k, "[" + v + "]" }),
		"underscores": rekeyed(func(k, v string) (string, string) {
			return strings.NewReplacer(".", "_", "/", "_", "-", "_").Replace(k), quoted(gjson.Parse(v).String())
		}),
		"a table's columns": each("\n", func(e string) string {
			e = strings.Replace(e, `{"username":"alice"}`, quoted(`{"username":"alice"}`), 1)
			return strings.NewReplacer("auditID", "AuditId", "verb", "Verb", "responseStatus", "ResponseStatus", "requestReceivedTimestamp", "RequestReceivedTime").Replace(e)
		}),
		"no ids": each("\n", without("auditID")),
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(scan(t, export)).To(Equal(scan(t, exported)), export) })
	}
}

func TestAnExportThatHasLostAFieldNeverGivesAQuietZero(t *testing.T) {
	g := NewWithT(t)
	for _, field := range []string{"verb", "responseStatus.code"} {
		export := each("\n", without(field, "annotations.example.com/watch-reject-reason"))
		_, err := Files(t.Context(), []string{"-"}, strings.NewReader(export))
		g.Expect(err).To(MatchError(ContainSubstring("such as " + field)))
	}
	g.Expect(scan(t, indented("["+each(",", without("responseStatus.code"))+"]"))).To(And(HaveField("Rejected", 1), HaveField("Undecided", 6),
		HaveField("Damage", And(HaveLen(6), HaveEach(HaveField("Problem", ContainSubstring("no responseStatus.code")))))))
	g.Expect(scan(t, logLine(1, "ResponseComplete", `"responseStatus":{"code":429,"reason":"TooManyRequests"}`)).Warnings()).To(
		ConsistOf(ContainSubstring("no responseStatus.message")))
}

// heapWatcher notes the most live memory at any read.
type heapWatcher struct {
	io.Reader
	peak uint64
}

func (w *heapWatcher) Read(p []byte) (int, error) {
	if n, err := w.Reader.Read(p); n != len(pause) {
		return n, err
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	w.peak = max(w.peak, stats.HeapAlloc)
	return len(pause), nil
}

const pause = "   "

func TestAHugeArrayIsNotHeld(t *testing.T) {
	g := NewWithT(t)
	block := strings.Repeat(`{"message":`+quoted(logLine(0, "ResponseComplete", `"responseStatus":{"code":200},"x":"`+strings.Repeat("y", 4000)+`"`))+"},", 1000)
	parts := []io.Reader{strings.NewReader(`{"data":{"events":[`)}
	for n := range 25 {
		parts = append(parts, strings.NewReader(block), strings.NewReader(pause), strings.NewReader(strings.TrimSpace(logLine(n, "ResponseComplete", stock))+","))
	}
	export := &heapWatcher{Reader: io.MultiReader(append(parts, strings.NewReader(`{}]},"next":"x"}`))...)}
	g.Expect(Files(t.Context(), []string{"-"}, export)).To(And(HaveField("Rejected", 25), HaveField("Lines", 25025), HaveField("Damaged", 0)))
	g.Expect(export.peak).To(And(BeNumerically(">", 0), BeNumerically("<", 25*len(block)/2)))
}
