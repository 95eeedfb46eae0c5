package report

import (
	"bytes"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
)

func TestConsolePrintsPlainLines(t *testing.T) {
	g := NewWithT(t)
	r, err := Read("testdata/schema-1")
	g.Expect(err).NotTo(HaveOccurred())
	var out bytes.Buffer
	c := NewConsole(&out, len(r.Results))
	c.Progress("starting the plane")
	c.Progress("starting the plane")
	for _, result := range r.Results {
		c.Running(result.ID)
		c.Result(result)
	}
	c.Summary(r, "")
	g.Expect(out.String()).To(Equal(`starting the plane
FAIL infra-errors/bad-password (core): a rejected password is reported as ERR_INFRA_UNAUTHENTICATED
  want  lastError.codes = [ERR_INFRA_UNAUTHENTICATED]
  got   lastError.codes = [ERR_INFRA_UNAUTHORIZED]
  +0.00s fault   Keystone rejects the password
  +0.12s cloud   POST /v3/auth/tokens -> 401
  +0.13s status  Create/Error: not authorized
  again: telltale run --subject 'my subject.yaml' --focus infra-errors/bad-password
PASS infra-errors/healthy (0.3s)
  note  ignored SIGTERM
XFAIL infra-errors/known: a known bug
SKIP infra-errors/optional: the subject declares no webhook

FAIL infra-errors/bad-password
nonconformant: 1 failed, 1 failed as expected, 1 skipped, 1 passed, 1 not run (v1.37.2 on envtest, shard 1/1, 6.5s)
`))
}

func TestReplayTellsOneCauseOnce(t *testing.T) {
	r := &Report{Results: results(Passed, Error, Error, Error, Error, Error)}
	for i := range r.Results {
		r.Results[i].Message = "no plane"
	}
	var out bytes.Buffer
	NewConsole(&out, 6).Replay(r, "")
	NewWithT(t).Expect(out.String()).To(Equal(`ERROR workload/finding-1 (core)
  why   no plane

ERROR workload/finding-1
ERROR workload/finding-2
ERROR workload/finding-3
ERROR and 2 more
error: 5 errors, 1 passed (0.0s)
`))
}

func TestAMessageKeepsWhatWantAndGotDoNotSay(t *testing.T) {
	r := Result{Message: "Timed out.\nwant  a\ngot   b\nthe subject exited", Want: "a", Got: "b"}
	NewWithT(t).Expect(r.explanation()).To(Equal([]string{"why   Timed out.", "      the subject exited", "want  a", "got   b"}))
}

func TestStatusLineFitsAndIsErased(t *testing.T) {
	var out bytes.Buffer
	c := NewConsole(&out, 2)
	c.width = func() int { return 20 }
	c.Running("a/one")
	c.Running("a/two-with-a-long-name")
	c.Result(Result{ID: "a/one", Outcome: Passed})
	c.Summary(&Report{Interrupted: true}, "")
	c.Running("a/late")
	NewWithT(t).Expect(strings.Split(out.String(), "\r\x1b[K")).To(Equal([]string{
		"[0/2] a/one",
		"[0/2] a/one, a/two…",
		"PASS a/one (0.0s)\n[1/2] a/two-with-a…",
		"\nERROR the run was interrupted\nerror: no results (0.0s)\n",
	}))
}

func TestConcurrentFailuresDoNotInterleave(t *testing.T) {
	var out bytes.Buffer
	var wg sync.WaitGroup
	c := NewConsole(&out, 20)
	for range 20 {
		wg.Go(func() {
			c.Running("a/b")
			c.Result(Result{ID: "a/b", Outcome: Failed, Want: "x", Got: "y"})
		})
	}
	wg.Wait()
	NewWithT(t).Expect(out.String()).To(Equal(strings.Repeat("FAIL a/b\n  want  x\n  got   y\n", 20)))
}

func TestAFindingBeginsWithWhatWhereAndTheFix(t *testing.T) {
	finding := Result{
		ID: "w/no-lie.a", Level: SweepLevel, Sentence: "no lie", Outcome: Failed, Trials: []string{"a"}, Headline: "Site s says Ready", Fix: "Return it.",
		Source: []Frame{{File: "a,b.go", Line: 5, Function: "serve"}, {File: "main.go", Line: 9}}, LogLine: "denied\x1b",
		Message: "want  x\ngot   Traceback\\n  line", Want: "x", Got: "Traceback\n  line",
	}
	old := Result{ID: "w/tells.b", Outcome: ExpectedFailure, Old: true, Trials: []string{"b"}, Headline: "Site s is silent", NoSource: "an informer"}
	g, r := NewWithT(t), &Report{Sweep: true, Results: []Result{finding, old}}
	var out bytes.Buffer
	NewConsole(&out, 0).Replay(r, "")
	g.Expect(out.String()).To(HavePrefix(`FAIL w/no-lie.a: Site s says Ready
  at    a,b.go:5  serve
        main.go:9
  log   denied\x1b
  fix   Return it.
  want  x
  got   Traceback
          line
  seen  a

STATE        FINDING     TRIALS  SEEN
new          w/no-lie.a       1  Site s says Ready
old          w/tells.b        1  Site s is silent
`))
	g.Expect(old.explanation()).To(ContainElement("at    unknown: an informer"))
	g.Expect(annotations(r)).To(HavePrefix("::error title=FAIL w/no-lie.a,file=a%2Cb.go,line=5::"))
	g.Expect(stepSummary(r)).To(And(ContainSubstring("` at ` a,b.go:5 ` |"), ContainSubstring("log   denied"), ContainSubstring("1 new finding, 1 old")))
}
