package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/supervise"
	"github.com/telltale/telltale/internal/report"
)

// inventory lists the objects of a cluster with their versions, without those that controllers write as they go.
func inventory(s *session, p *plane.Plane) (objects []string) {
	lists, err := p.Clientset.ServerPreferredResources()
	s.Expect(err).NotTo(HaveOccurred())
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if !slices.Contains(resource.Verbs, "create") || !slices.Contains(resource.Verbs, "list") || slices.Contains([]string{"events", "leases"}, resource.Name) {
				continue
			}
			found, err := p.Dynamic.Resource(version.WithResource(resource.Name)).List(s.t.Context(), metav1.ListOptions{})
			s.Expect(err).NotTo(HaveOccurred())
			for _, object := range found.Items {
				entry := resource.Name + " " + object.GetName()
				if resource.Name == "nodes" || resource.Name == "customresourcedefinitions" {
					entry += " " + object.GetResourceVersion()
				}
				objects = append(objects, entry)
			}
		}
	}
	return objects
}

func TestAnExistingClusterIsLeftAsItWasFound(t *testing.T) {
	s, ctx := newSession(t), t.Context()
	crds, err := manifest.CRDs("../../fixtures/crds/node-maintenance")
	s.Expect(err).NotTo(HaveOccurred())
	p, err := plane.Start(ctx, plane.Options{
		Etcd: testbed.Stock(t, binaries.Etcd), APIServer: supervise.Command{Args: []string{testbed.Stock(t, binaries.APIServer)}}, CRDs: crds,
	})
	s.Expect(err).NotTo(HaveOccurred())
	defer func() { s.Expect(p.Stop()).To(Succeed()) }()
	kubeconfig := filepath.Join(s.dir, "kubeconfig")
	s.Expect([]error{
		plane.WriteKubeconfig(p.Config, kubeconfig),
		p.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "production"}}),
		p.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "medik8s-leases"}}),
	}).To(HaveEach(Succeed()))
	existing := func(status int, args ...string) string {
		t.Helper()
		before := inventory(s, p)
		output := s.run(status, append([]string{"run", "--plane=existing", "--kubeconfig", kubeconfig}, args...)...)
		s.Eventually(func() []string { return inventory(s, p) }, "20s", "1s").Should(ConsistOf(before))
		return output
	}

	// Subjects that telltale starts, with and without the audit log.
	existing(0, "--audit-log", p.AuditPath, "--subject=kubernetes", "--subject=reference-node-maintenance", "--subject=reference-infra-errors",
		"--focus=other-rejections-clean", "--focus=lists-shed", "--focus=drains-pods", "--focus=respects-disruption-budget", "--focus=bad-password")
	s.Expect(s.outcomes()).To(Equal(map[report.Outcome][]string{
		report.Passed: {"other-rejections-clean", "drains-pods", "respects-disruption-budget", "bad-password"}, report.Skipped: {"lists-shed"},
	}))
	existing(1, "--fail-on-partial", "--suite=node-maintenance", "--focus=missing-node-fails", "--focus=missing-node-quiet")
	s.Expect(s.outcomes()).To(Equal(map[report.Outcome][]string{report.Passed: {"missing-node-fails"}, report.Skipped: {"missing-node-quiet"}}))

	stories := map[string]story{
		"fault":   {"fault: {verb: patch, resource: nodes, status: 403}\napply: m.yaml\nexpect: told\nlift: all\nexpect: done", report.Passed, ""},
		"audit":   {"apply: m.yaml\nexpect: size(audit) > 0", report.Skipped, "the audit log"},
		"cache":   {"fault: {effect: held-cache, resource: pods}\napply: m.yaml\nexpect: done", report.Skipped, "etcd"},
		"foreign": {"apply: m.yaml\ndelete: Node production\nexpect: done", report.Error, "there is no Node production"},
	}
	existing(report.ExitError, "--scenario", s.scenario("own", stories))
	s.expectStories(stories)

	// Somebody's own object, which a subject started here would act on.
	foreign := &unstructured.Unstructured{}
	s.Expect(foreign.UnmarshalJSON([]byte(`{"apiVersion":"nodemaintenance.medik8s.io/v1beta1","kind":"NodeMaintenance",
		"metadata":{"name":"theirs"},"spec":{"nodeName":"production"}}`))).To(Succeed())
	s.Expect(p.Client.Create(ctx, foreign)).To(Succeed())
	s.Expect(existing(3, "--suite=node-maintenance")).To(ContainSubstring("theirs, which is not telltale's"))
	s.Expect(p.Client.Delete(ctx, foreign)).To(Succeed())

	// A controller that is deployed already.
	running, stop := context.WithCancel(ctx)
	deployed := exec.CommandContext(running, command, "reference", "node-maintenance")
	deployed.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	s.Expect(deployed.Start()).To(Succeed())
	defer func() { stop(); _ = deployed.Wait() }()
	existing(0, "--subject=medik8s", "--focus=lifecycle-events", "--focus=restores-node", "--focus=survives-restart")
	s.Expect(s.outcomes()).To(Equal(map[report.Outcome][]string{report.Passed: {"lifecycle-events", "restores-node"}, report.Skipped: {"survives-restart"}}))
	s.Expect(existing(3, "--suite=node-maintenance")).To(ContainSubstring("is already deployed here"))
}

func TestASubjectOnAnExistingClusterChangesNobodyElsesObjects(t *testing.T) {
	s, ctx := newSession(t), t.Context()
	p, err := plane.Start(ctx, plane.Options{Etcd: testbed.Stock(t, binaries.Etcd), APIServer: supervise.Command{Args: []string{testbed.Stock(t, binaries.APIServer)}}})
	s.Expect(err).NotTo(HaveOccurred())
	defer func() { s.Expect(p.Stop()).To(Succeed()) }()
	theirs := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "theirs"}}
	s.Expect(errors.Join(plane.WriteKubeconfig(p.Config, filepath.Join(s.dir, "kubeconfig")), p.Client.Create(ctx, theirs))).To(Succeed())
	s.write("subject.yaml", fmt.Sprintf("{apiVersion: telltale/v1, kind: Subject, command: [%q], env: {%s: %s}}", os.Args[0], conductVariable, labelsConfigMaps))
	for kind, want := range map[string]string{
		"ConfigMap": "the cluster has the ConfigMap theirs, which is not telltale's",
		"Secret":    "the call patch configmaps default/theirs was refused: the ConfigMap default/theirs is not telltale's",
	} {
		s.write("ours.yaml", "{apiVersion: v1, kind: "+kind+", metadata: {name: ours}}")
		s.write("scenario.yaml", `{apiVersion: telltale/v1, kind: Scenario, subject: subject.yaml, requirements: [
			{id: a, says: it is so, steps: [{apply: ours.yaml}, {always: 'object != null', for: 2s}]}]}`)
		s.Expect(s.run(report.ExitError, "run", "--plane=existing", "--kubeconfig=kubeconfig", "--scenario=scenario.yaml")).To(ContainSubstring(want))
		s.Expect(p.Clientset.CoreV1().ConfigMaps("default").Get(ctx, "theirs", metav1.GetOptions{})).To(HaveField("ResourceVersion", theirs.ResourceVersion))
		s.Expect(p.Clientset.CoreV1().ConfigMaps("default").List(ctx, metav1.ListOptions{})).To(HaveField("Items", HaveLen(1)), "what the subject made is removed")
	}
}

// labelsConfigMaps is the conduct of a subject that makes and changes a ConfigMap of its own, and then changes somebody else's.
const labelsConfigMaps = "labels-configmaps"

func labelConfigMaps() {
	config, _ := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	ctx, core := context.Background(), kubernetes.NewForConfigOrDie(config).CoreV1()
	_, _ = core.Secrets("").List(ctx, metav1.ListOptions{})
	own, _ := core.ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "own-"}}, metav1.CreateOptions{})
	for _, name := range []string{own.Name, "theirs"} {
		_, _ = core.ConfigMaps("default").Patch(ctx, name, types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`), metav1.PatchOptions{})
	}
	time.Sleep(time.Hour)
}
