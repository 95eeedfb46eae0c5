package initialize

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/workload"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/subject"
)

func crd(kind, properties string) string {
	return fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[2]ss.example.com}, spec: {group: example.com, scope: Namespaced, names: {kind: %[1]s, plural: %[2]ss},
 versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%[3]s
  spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {url: {type: string, pattern: "^https?://"}}}}}}}]}}
`, kind, strings.ToLower(kind), properties)
}

func object(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: example.com/v1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
}

const podSpec = "spec: {template: {spec: {containers: [{name: manager, command: [/manager]}]}}}"

var (
	withStatus   = "status: {type: object, properties: {ready: {type: boolean}}},"
	crds         = crd("Account", withStatus) + crd("Bucket", withStatus) + crd("Policy", "status: {type: object},")
	installation = crds + "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, " + podSpec + "}"
)

// inProject makes a project of the files the working directory.
func inProject(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	t.Setenv("TELLTALE_CACHE", t.TempDir())
	for name, content := range files {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(name, []byte(content), 0o700)).To(Succeed())
	}
}

func initialize(t *testing.T, o Options) (string, error) {
	var output strings.Builder
	o.Dir = "test"
	err := Run(t.Context(), o, &output)
	return output.String(), err
}

func TestInAProjectNothingNeedsTyping(t *testing.T) {
	g := NewWithT(t)
	inProject(t, map[string]string{
		"go.mod": "module example.com/op\n", "cmd/main.go": `package main; func main() { println("first") }`,
		"config/default/kustomization.yaml": "resources: [all.yaml]", "config/default/all.yaml": installation,
		"config/samples/a-policy.yaml": object("Policy", "p", "size: 1"), "config/samples/b-account.yaml": object("Account", "mine", "size: 1"),
		"config/samples/c-scaffold.yaml": object("Bucket", "b", ""), "config/samples/d-invalid.yaml": object("Bucket", "b", "url: nowhere"),
		"config/samples/e-far.yaml": object("Bucket", "b", "url: 'https://far.example'"), "config/samples/f-good.yaml": object("Bucket", "b", "accountRef: {name: mine}"),
		"examples/large/bucket.yaml": object("Bucket", "b", "size: 9"),
	})
	g.Expect(initialize(t, Options{})).To(And(ContainSubstring("the installation is config/default"), ContainSubstring("the Go package in cmd"),
		ContainSubstring("the sample is config/samples/f-good.yaml"), Not(ContainSubstring("warning"))))
	w, err := workload.Load("test/workload.yaml", nil)
	g.Expect(w, err).To(And(HaveField("GivenPaths", ConsistOf("../config/samples/b-account.yaml")), HaveField("SamplePaths", ConsistOf("../examples/large/bucket.yaml"))))

	build := func() (string, error) {
		file, _, err := engine.Build{}.Load(nil, &w.Setting, plane.Envtest)
		g.Expect(err).NotTo(HaveOccurred())
		if err := subject.BuildPackage(t.Context(), file, binaries.Source{}); err != nil {
			return "", err
		}
		output, err := exec.Command(file.Binary).CombinedOutput()
		return string(output), err
	}
	g.Expect(build()).To(Equal("first\n"))
	g.Expect(os.WriteFile("cmd/main.go", []byte("package main; func main() { mistyped() }"), 0o600)).To(Succeed())
	g.Expect(build()).Error().To(MatchError(ContainSubstring("undefined: mistyped")), "the earlier program is not swept")
	file, _, err := engine.Build{Binary: "/given"}.Load(nil, &w.Setting, plane.Envtest)
	g.Expect(file, err).To(And(HaveField("GoPackage", ""), HaveField("Binary", "/given")))
}

func TestABundlesExamplesAreItsSamples(t *testing.T) {
	g := NewWithT(t)
	example := func(kind string, size int) string {
		return fmt.Sprintf(`{"apiVersion": "example.com/v1", "kind": %q, "metadata": {"name": "x"}, "spec": {"size": %d}}`, kind, size)
	}
	examples := "[" + example("Policy", 1) + "," + example("Bucket", 2) + "," + example("Bucket", 3) + "]"
	inProject(t, map[string]string{"manager": "", "b/manifests/crds.yaml": crds, "b/manifests/op.clusterserviceversion.yaml": fmt.Sprintf(
		"---\n{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: op, annotations: {alm-examples: %s}}, spec: {install: {spec: {deployments: [{name: op, %s}]}}}}",
		printable.JSON(examples), podSpec)})
	g.Expect(initialize(t, Options{Install: []string{"b"}, Binary: "./manager"})).To(ContainSubstring("alm-examples"))
	g.Expect(workload.Load("test/workload.yaml", nil)).To(And(HaveField("ApplyPaths", ConsistOf("sample-2-bucket.yaml")), HaveField("Samples", HaveLen(1))))
	g.Expect("test/sample-1-policy.yaml").NotTo(BeAnExistingFile())
}

func TestWhatCannotBeFoundIsAskedFor(t *testing.T) {
	for cause, files := range map[string]map[string]string{
		"with --install: this folder has none":     {},
		"several, charts/a/Chart.yaml, charts/b":   {"charts/a/Chart.yaml": "", "charts/b/Chart.yaml": ""},
		"with --binary or --image":                 {"kustomization.yaml": ""},
		"bad.yaml: the Bucket b: its CRD's schema": {"kustomization.yaml": "resources: [all.yaml]", "all.yaml": installation, "main.go": "", "examples/bad.yaml": object("Bucket", "b", "url: x")},
	} {
		inProject(t, files)
		NewWithT(t).Expect(initialize(t, Options{})).Error().To(MatchError(ContainSubstring(cause)))
		NewWithT(t).Expect("test").NotTo(BeADirectory())
	}
}

func TestWhatWouldStopTheSweepIsSaidWithTheLinesToAdd(t *testing.T) {
	for _, c := range []struct {
		sample, installation string
		says                 []string
	}{
		{object("Bucket", "b", "url: 'https://me:hunter2@far.example/x'"), installation, []string{"spec.url of the Bucket b names https://far.example,", "services:"}},
		{object("Bucket", "b", "url: 'https://far.example:8200/x'"), installation, []string{`replaces: ["https://far.example:8200"]`}},
		{object("Bucket", "b", "url: '${SERVICE_MY_STORE_URL}/x'"), installation, []string{"uses ${SERVICE_MY_STORE_URL}", "  my-store:"}},
		{object("Bucket", "b", "url: $BUCKET_URL"), installation, []string{"the placeholder $BUCKET_URL", "url: VALUE"}},
		{object("Bucket", "b", "auth: [{tokenSecretRef: {name: login, key: token}}]"), installation, []string{"spec.auth[0].tokenSecretRef", `{name: "login"}`, "stringData: {token: VALUE}"}},
		{object("Bucket", "b", "accountName: mine"), installation, []string{"the Account mine, which does not exist", "apiVersion: example.com/v1"}},
		{object("Policy", "p", ""), installation, []string{"Policy has no status", "done: true"}},
		{object("Policy", "p", ""), strings.Replace(installation, "status: {type: object},", "", 1), []string{"Policy has no status", "done: true"}},
		{"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}", installation, []string{"ConfigMap has no status"}},
		{object("Bucket", "b", ""), strings.Replace(installation, "command: [/manager]", "args: [run]", 1), []string{"op/manager has no command", "command: [../manager, ARGUMENT, run]"}},
		{object("Bucket", "b", "page: '<b>$5</b>', args: [$HOME], secretRef: {name: s, optional: true}, accountRef: {name: a}, clientSecret: hunter2, bucketName: photos") + object("Account", "a", ""), installation, nil},
	} {
		g := NewWithT(t)
		inProject(t, map[string]string{"all.yaml": c.installation, "sample.yaml": c.sample, "manager": ""})
		output, err := initialize(t, Options{Install: []string{"all.yaml"}, Binary: "./manager", Apply: []string{"sample.yaml"}})
		g.Expect(output, err).NotTo(ContainSubstring("hunter2"))
		g.Expect(strings.Count(output, "warning: ")).To(Equal(min(len(c.says), 1)), output)
		for _, text := range c.says {
			g.Expect(output).To(ContainSubstring(text))
		}
	}
}
