package run

import (
	"io"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/command/catalog"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

func TestBadFlagsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	for want, change := range map[string]func(*Options){
		`did you mean "watch-cache"?`:                func(o *Options) { o.Suites = []string{"watchcache"} },
		`did you mean "infra-errors/bad-password"?`:  func(o *Options) { o.Focus = []string{"*", "infra-errors/bad-pasword"} },
		`did you mean "strict"?`:                     func(o *Options) { o.Level = "strikt" },
		`did you mean "existing"?`:                   func(o *Options) { o.Plane = "exist" },
		"--binary needs exactly one --subject":       func(o *Options) { o.Binary = "m" },
		"give the program with --binary":             func(o *Options) { o.Subjects = []string{"medik8s"} },
		"which --suite does not select":              func(o *Options) { o.Subjects, o.Suites = []string{"kubernetes"}, []string{"infra-errors"} },
		"is also named kubernetes":                   func(o *Options) { o.Subjects = []string{"kubernetes", "kubernetes"} },
		"the ambient kubeconfig is never used":       func(o *Options) { o.Plane = plane.Existing },
		"go with --plane existing":                   func(o *Options) { o.Kubeconfig = "k" },
		"reading the kubeconfig gone":                func(o *Options) { o.Plane, o.Kubeconfig = plane.Existing, "gone" },
		"--procs must be from 1":                     func(o *Options) { o.Procs = 0 },
		"--timeout-factor must be from":              func(o *Options) { o.Factor = -1 },
		`unsupported Kubernetes version "1.2"`:       func(o *Options) { o.Source.Version = "1.2" },
		`not "3/2"`:                                  func(o *Options) { o.Shard = "3/2" },
		`not "0/2"`:                                  func(o *Options) { o.Shard = "0/2" },
		`not "1/2x"`:                                 func(o *Options) { o.Shard = "1/2x" },
		"nothing is selected: 1 requirement(s) leav": func(o *Options) { o.Shard, o.Focus = "2/2", []string{"no-lockout"} },
	} {
		o := Options{Common: engine.Common{Procs: 1, Factor: 1, Out: filepath.Join(t.TempDir(), "out")}, Choice: engine.Choice{Level: stage.Core}, Plane: plane.Envtest}
		change(&o)
		status, err := Run(t.Context(), catalog.Suites(), o, io.Discard)
		NewWithT(t).Expect(status).To(Equal(report.ExitUsage))
		NewWithT(t).Expect(o.Out).NotTo(BeAnExistingFile())
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
