package sweep

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/analysis"
	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/subject"
	"github.com/telltale/telltale/internal/trial"
)

// deployedOptions has the toy installed from its manifest, with pairs of texts in that replaced, and a workload with no done.
func deployedOptions(t *testing.T, more string, focus []string, edits ...string) Options {
	g, o := NewWithT(t), toyOptions(t, "", "# done: none\n"+more, focus...)
	if err := subject.CanIsolate(); err != nil && !strings.Contains(t.Name(), "WithoutNamespaces") {
		t.Skip("this system allows no private namespaces: ", err)
	}
	manifest, err := os.ReadFile("testdata/rendered.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	dir := filepath.Dir(o.Workload)
	for name, content := range map[string]string{
		"subject.yaml":  "{apiVersion: telltale/v1, kind: Subject, install: [rendered.yaml]}",
		"widget.yaml":   "{apiVersion: toy.example.com/v2, kind: Widget, metadata: {name: w}}",
		"rendered.yaml": strings.NewReplacer(edits...).Replace(string(manifest)),
	} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)).To(Succeed())
	}
	o.Binary, err = os.Executable()
	g.Expect(err).NotTo(HaveOccurred())
	return o
}

func logOf(t *testing.T, o Options, result report.Result) string {
	log, err := os.ReadFile(filepath.Join(o.Out, result.Evidence, "subject.log"))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(log)
}

const given = "controller: given: red [red-toys-round-2 $(ALL) $(UNKNOWN) --leader-elect"

func TestAManifestIsEnough(t *testing.T) {
	trials := []string{"create.create-configmaps.killed", "create.update-secrets.failing", "create.update-secrets.killed"}
	g, o := NewWithT(t), deployedOptions(t, "", trials)
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed, trials[0]: report.Passed, trials[1]: report.Passed, trials[2]: report.Passed})
	g.Expect(r.Results[0].Notes).To(ContainElement("the workload has no done, so it is: object.status.ready == true"))
	g.Expect(logOf(t, o, r.Results[0])).To(ContainSubstring(given + "] in a cluster: true"))
	g.Expect(r.NotRun).To(And(ContainElement(ContainSubstring("configmaps")), Not(ContainElement(ContainSubstring("leases")))))
}

func TestAMissingPermissionIsAFindingAndNoTimeout(t *testing.T) {
	o := deployedOptions(t, "within: {tell: 4s}", nil, "resources: [configmaps], verbs: [create]", "resources: [configmaps], verbs: [get]")
	r := expect(t, o, report.ExitFailed, map[string]report.Outcome{"clean": report.Skipped, "permissions.create-configmaps": report.Failed})
	NewWithT(t).Expect(last(r).Got).To(ContainSubstring(`"system:serviceaccount:toys:toy" cannot create resource "configmaps"`))
}

func TestARunThatGetsNowhereShowsWhatAPersonWouldLookAt(t *testing.T) {
	o := deployedOptions(t, "within: {recover: 8s}\naccepted: {permissions.*: known}", nil, "resources: [configmaps], verbs: [create]", "resources: [configmaps], verbs: [get]")
	r := expect(t, o, report.ExitError, nil)
	NewWithT(t).Expect(r.Results[0].Message).To(MatchRegexp(`(?s)Widget w has message=.*forbidden.*given: red.*refused:.*create configmaps default/w -> 403`))
}

func TestASecretThatNothingMakesIsNamed(t *testing.T) {
	r := expect(t, deployedOptions(t, "", nil, "name: absent, optional: true", "name: absent"), report.ExitError, nil)
	NewWithT(t).Expect(r.Results[0].Message).To(ContainSubstring(`secrets "absent" not found in the namespace toys`))
}

// The test starts itself again where no more user namespaces may be made.
func TestWithoutNamespacesItDoesWhatItCanAndSaysSo(t *testing.T) {
	g := NewWithT(t)
	if subject.CanIsolate() == nil {
		t.Parallel()
		again := exec.Command("unshare", "--map-root-user", "sh", "-c", `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		output, err := again.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(output))
		g.Expect(string(output)).To(ContainSubstring("--- PASS"))
		return
	}
	o := deployedOptions(t, "done: object.status.ready", []string{trial.CleanName})
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed})
	g.Expect(r.Results[0].Notes).To(ContainElement(HavePrefix("private namespaces cannot be had here")))
	g.Expect(logOf(t, o, r.Results[0])).To(ContainSubstring(given + "=false] in a cluster: false"))
}

func TestASampleIsFittedToAnOperatorThatHasOneNamespace(t *testing.T) {
	g := NewWithT(t)
	o := deployedOptions(t, "", nil, "kind: ClusterRoleBinding", "kind: RoleBinding")
	sample := "{apiVersion: v1, kind: Secret, metadata: {name: s}}\n---\n{apiVersion: toy.example.com/v1, kind: Widget, metadata: {name: w}}"
	g.Expect(os.WriteFile(filepath.Join(filepath.Dir(o.Workload), "widget.yaml"), []byte(sample), 0o600)).To(Succeed())
	w, file, err := o.load(nil)
	g.Expect(err).NotTo(HaveOccurred())
	s := &sweep{Engine: &engine.Engine{Console: report.NewConsole(io.Discard, 0)}, ledger: newLedger(index{}, "")}
	s.fitSample(w, file.Manifest)
	g.Expect(w.Given).To(ConsistOf(WithTransform(install.ID, Equal("Secret/toys/s"))))
	g.Expect(w.Apply).To(ConsistOf(WithTransform(install.ID, Equal("Widget.toy.example.com/toys/w"))))
	g.Expect(s.Notes).To(HaveLen(2))
}

func TestAProgramThatNeverCallsTheAPIServerJoinsTheClock(t *testing.T) {
	silent := `{name: hook, image: toy, args: [hook, /tls], volumeMounts: [{name: tls, mountPath: /tls}]}`
	o := deployedOptions(t, "done: object.status.ready", []string{trial.CleanName}, silent, silent+`, {name: shop, image: toy, args: [shop, "127.0.0.1:8080"]}`)
	r := expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed})
	NewWithT(t).Expect(logOf(t, o, r.Results[0])).To(ContainSubstring("shop: "))
	NewWithT(t).Expect(r.Results[0].Notes).NotTo(ContainElement(ContainSubstring("real time")))
}

func TestAGivenObjectOfTheSubjectsOwnKindHasAnOriginal(t *testing.T) {
	g, o := NewWithT(t), deployedOptions(t, "done: object.status.ready\ngiven: [other.yaml]", []string{trial.CleanName})
	write(t, o, "other.yaml", "{apiVersion: toy.example.com/v2, kind: Widget, metadata: {name: other}}")
	expect(t, o, report.ExitOK, map[string]report.Outcome{"clean": report.Passed})
	r, err := loadRecord(o.Out, trial.FirstClean, analysis.Terms{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(r.Originals).To(ContainElement(And(HaveField("Name", "other"), HaveField("Content", Not(HaveKey("status"))))))
}
