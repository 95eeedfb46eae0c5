package workload

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSamplesMayShareANameAndOtherKindsArePassedOver(t *testing.T) {
	g, source := NewWithT(t), filepath.Join(folder(t), "w.yaml")
	f, err := Parse(source, []byte(minimal+"samples: [widget.yaml, secret.yaml, widget.yaml]"), rules)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.Samples).To(HaveExactElements(f.Apply[0], f.Apply[0]))

	_, err = Parse(source, []byte(minimal+"samples: [absent.yaml]"), rules)
	g.Expect(err).To(MatchError(MatchRegexp(`w.yaml:6:\d+: .*absent.yaml`)))
	_, err = Parse(source, []byte(minimal+"samples: ["+strings.Repeat("widget.yaml, ", maxObjects+1)+"]"), rules)
	g.Expect(err).To(MatchError(ContainSubstring("samples has more than the limit of 100 objects")))
}
