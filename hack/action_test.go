// Package hack_test tests the GitHub action's script, and what the action and the workflow are made of.
package hack_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// runner is a job's folder, whose cached telltale, sysctl and sudo only say how they were called.
type runner struct {
	*WithT
	dir, script string
}

func newRunner(t *testing.T) runner {
	script, err := filepath.Abs("action.sh")
	r := runner{NewWithT(t), t.TempDir(), script}
	r.Expect(err).NotTo(HaveOccurred())
	r.put("telltale/telltale-"+strings.TrimSpace(strings.TrimPrefix(r.step(nil, "digest"), "digest=")), `printf '%s|' "$@"`)
	r.put("bin/sysctl", "echo 1")
	r.put("bin/sudo", `echo sudo "$@"`)
	return r
}

func (r runner) put(name, script string) {
	r.Expect(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700)).To(Succeed())
	r.Expect(os.WriteFile(filepath.Join(r.dir, name), []byte("#!/bin/sh\n"+script), 0o700)).To(Succeed())
}

func (r runner) step(env []string, args ...string) string {
	cmd := exec.Command(r.script, args...)
	cmd.Dir, cmd.Env = r.dir, append(env, "RUNNER_TEMP="+r.dir, "PATH="+filepath.Join(r.dir, "bin")+":"+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if err != nil {
		return string(output) + err.Error()
	}
	return string(output)
}

func TestInputsBecomeArgumentsAndNothingElse(t *testing.T) {
	r := newRunner(t)
	r.put("s/a b.yaml", "")
	r.put("s/c.yaml", "")
	for want, env := range map[string][]string{
		"run|--subject=$(id)|--plane=kind|--focus=*|--focus=b c|":                                 {"INPUT_SUBJECT=$(id)", "INPUT_PLANE=kind", "INPUT_FOCUS=*\r\n\nb c\n"},
		"run|--scenario=s/a b.yaml|--scenario=s/c.yaml|--scenario=none/*|--install=i|--values=v|": {"INPUT_SCENARIO=s/*.yaml\nnone/*", "INPUT_INSTALL=i", "INPUT_VALUES=v"},
		"sweep|--budget=5m|--install=a|--install=b|--shard=1/2|--|-w.yaml|": {
			"INPUT_WORKLOAD=-w.yaml", "INPUT_PLANE=envtest", "INPUT_BUDGET=5m", "INPUT_INSTALL=a\nb", "INPUT_SHARD=1/2", "RUNNER_ENVIRONMENT=self-hosted",
		},
		"sweep|--base=-$(id) x|--|w|": {"INPUT_WORKLOAD=w", "INPUT_BASE=-$(id) x", "INPUT_UPLOAD_SARIF=true"},
		"sudo -n sysctl kernel.apparmor_restrict_unprivileged_userns=0\nsweep|--|w|": {"INPUT_WORKLOAD=w", "RUNNER_ENVIRONMENT=github-hosted"},
	} {
		r.Expect(r.step(env, "run")).To(Equal(want))
	}
	for _, env := range [][]string{
		nil, {"INPUT_WORKLOAD=w", "INPUT_SUBJECT=s"}, {"INPUT_WORKLOAD=w", "INPUT_PLANE=kind"}, {"INPUT_SUBJECT=s", "INPUT_BUDGET=1m"},
		{"INPUT_SUBJECT=s", "INPUT_BASE=b"}, {"INPUT_SUBJECT=s", "INPUT_UPLOAD_SARIF=true"}, {"INPUT_WORKLOAD=w", "INPUT_UPLOAD_SARIF=yes"},
	} {
		r.Expect(r.step(env, "run")).To(MatchRegexp("^telltale: .*\nexit status 2$"))
	}
}

func TestASecondUseInOneJobUploadsUnderAnotherName(t *testing.T) {
	r := newRunner(t)
	r.Expect(r.step([]string{"INPUT_ARTIFACT=a\nb=$(id)", "INPUT_WORKLOAD=w"}, "use")).To(Equal("artifact-suffix=\ncategory-suffix=\n"))
	r.Expect(r.step([]string{"INPUT_ARTIFACT=a\nb=$(id)", "INPUT_WORKLOAD=v"}, "use")).To(Equal("artifact-suffix=-2\ncategory-suffix=\n"))
	r.Expect(r.step([]string{"INPUT_ARTIFACT=other", "INPUT_WORKLOAD=w"}, "use")).To(Equal("artifact-suffix=\ncategory-suffix=-2\n"))
}

func TestOnlyTheUnacceptedFindingsOfAFinishedSweepAreUploaded(t *testing.T) {
	r := newRunner(t)
	r.step(nil, "use")
	prepare := func(finished string, age time.Duration) string {
		report := filepath.Join(r.dir, "-out", "report.sarif")
		r.Expect(os.MkdirAll(filepath.Dir(report), 0o700)).To(Succeed())
		r.Expect(os.WriteFile(report, []byte(`{"runs":[{"invocations":[{"executionSuccessful":`+finished+`}],
			"results":[{"ruleId":"new"},{"ruleId":"accepted","suppressions":[{"kind":"external"}]}]}]}`), 0o600)).To(Succeed())
		r.Expect(os.Chtimes(report, time.Time{}, time.Now().Add(-age))).To(Succeed())
		return r.step([]string{"INPUT_OUT=-out"}, "sarif")
	}
	r.Expect(prepare("true", time.Hour)).To(HavePrefix("telltale: no SARIF is uploaded"))
	r.Expect(prepare("false", -time.Minute)).To(HavePrefix("telltale: no SARIF is uploaded"))
	file := strings.TrimSpace(strings.TrimPrefix(prepare("true", -time.Minute), "file="))
	r.Expect(os.ReadFile(file)).To(And(ContainSubstring(`"new"`), Not(ContainSubstring("accepted"))))
}

func TestACacheThatHasGrownGetsANewKey(t *testing.T) {
	r := newRunner(t)
	r.Expect(r.step(nil, "content", "absent")).To(BeEmpty())
	first := r.step(nil, "content", "telltale")
	r.put("telltale/cache/1.37/lock", "")
	r.Expect(r.step(nil, "content", "telltale")).To(And(Equal(first), HavePrefix("content=")))
	r.put("telltale/cache/1.37/etcd.sum", "")
	r.Expect(r.step(nil, "content", "telltale")).NotTo(Equal(first))
}

func TestActionsRunOnNode24AndGoIsThatOfGoMod(t *testing.T) {
	g := NewWithT(t)
	// The first major versions whose own action.yml says node24. actions/cache itself is not here: it saves only after a success.
	since := map[string]int{"checkout": 5, "setup-go": 6, "cache/restore": 5, "cache/save": 5, "upload-artifact": 6, "download-artifact": 7}
	goMod, err := os.ReadFile("../go.mod")
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range []string{"action.yml", ".github/workflows/ci.yaml", ".github/actions/setup/action.yml", ".github/actions/save/action.yml", "docs/ci.md"} {
		text, err := os.ReadFile(filepath.Join("..", name))
		g.Expect(err).NotTo(HaveOccurred())
		uses := regexp.MustCompile(`uses: actions/(\S+)@v(\d+)`).FindAllStringSubmatch(string(text), -1)
		g.Expect(uses).NotTo(BeEmpty(), name)
		for _, use := range uses {
			g.Expect(since).To(HaveKey(use[1]), name)
			g.Expect(strconv.Atoi(use[2])).To(BeNumerically(">=", since[use[1]]), "%s in %s", use[0], name)
		}
		for _, version := range regexp.MustCompile(`go-version: "(.*)"`).FindAllStringSubmatch(string(text), -1) {
			g.Expect(string(goMod)).To(ContainSubstring("\ngo %s.", version[1]))
		}
	}
}
