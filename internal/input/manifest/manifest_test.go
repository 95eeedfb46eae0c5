package manifest

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestNoObjectOfAFileIsDropped(t *testing.T) {
	const (
		inJSON = "{\n  \"apiVersion\": \"v1\",\n\t\"kind\": \"ConfigMap\"\n}\n"
		flow   = "{apiVersion: v1, kind: ConfigMap}\n"
		block  = "apiVersion: v1\nkind: ConfigMap\n"
	)
	for text, count := range map[string]int{
		"": 0, inJSON: 1, inJSON + inJSON + inJSON: 3, "\uFEFF" + strings.ReplaceAll(inJSON+inJSON, "\n", "\r\n"): 2,
		flow + "---\n" + flow: 2, inJSON + "---\n" + block: 2, inJSON + "---\n" + inJSON: 2, "# a comment\n" + block + "---\n---\n" + block: 2,
	} {
		NewWithT(t).Expect(Parse([]byte(text))).To(HaveLen(count), text)
	}
	for _, text := range []string{
		inJSON + "garbage", inJSON + inJSON + "}", inJSON + inJSON[:20], "# a comment\n" + inJSON + inJSON, flow + flow, block + "---\n" + inJSON + inJSON,
		"  apiVersion: v1\n  kind: ConfigMap\ndata: {}\n",
	} {
		_, err := Parse([]byte(text))
		NewWithT(t).Expect(err).To(HaveOccurred(), text)
	}
}
