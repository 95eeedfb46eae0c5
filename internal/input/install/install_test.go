package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func deployment(name, containers string) string {
	return fmt.Sprintf("---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [%s]}}}}\n", name, containers)
}

var operator = deployment("op", "{name: manager, image: op}")

func read(t *testing.T, content string) (*Manifest, error) {
	path := filepath.Join(t.TempDir(), "rendered.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return Source{Paths: []string{path}}.Read()
}

func TestWhatIsNoInstallationGetsItsCause(t *testing.T) {
	g := NewWithT(t)
	for content, cause := range map[string]string{
		"": "is empty", "# nothing\n---\n": "is empty", "{apiVersion: v1, kind: List, items: []}": "is empty",
		"kind: Deployment\nmetadata:\n  name: {{ .Release.Name }}\n  {{- if .x }}\n":                                        "folder with Chart.yaml",
		"{apiVersion: v1, kind: Secret, metadata: {name: s}}":                                                               "it has no Deployment",
		operator + "---\n{apiVersion: v1, kind: Secret}":                                                                    "a Secret has no metadata.name",
		deployment("op", "{name: c, args: 3}"):                                                                              "containers.args",
		operator + "---\n{apiVersion: apiextensions.k8s.io/v1beta1, kind: CustomResourceDefinition, metadata: {name: old}}": "not served since 1.22",
		strings.Repeat("---\n{apiVersion: v1, kind: Secret}\n", maxObjects+1):                                               "limit of 2000",
	} {
		g.Expect(read(t, content)).Error().To(MatchError(ContainSubstring(cause)), content[:min(len(content), 80)])
	}
}

func TestAListOrAFileFromWindowsIsTheSameManifest(t *testing.T) {
	g := NewWithT(t)
	want, err := read(t, operator)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(read(t, "{apiVersion: v1, kind: List, items: ["+operator[4:]+"]}")).To(Equal(want))
	for _, repeated := range []string{
		"\ufeff# Source: x\r\n" + strings.ReplaceAll(operator+operator+"---\n\n", "\n", "\r\n"),
		strings.ReplaceAll(deployment("op", "{name: old}")+operator, "\n", "\r"),
	} {
		g.Expect(read(t, repeated)).To(HaveField("Containers", Equal(want.Containers)))
	}
}

func TestABinaryFindsItsContainers(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	for _, name := range []string{"controller", "webhook"} {
		g.Expect(os.WriteFile(filepath.Join(folder, name), nil, 0o700)).To(Succeed())
	}
	three := deployment("a", "{name: x-controller, image: r/one}") + deployment("b", "{name: main, image: 'r/webhook:1'}") + deployment("c", "{name: main, image: r/three}")
	for _, c := range []struct {
		manifest, binary string
		want             map[string]string
	}{
		{operator, "any", map[string]string{"manager": "B"}},
		{deployment("op", "{name: proxy, image: p}, {name: main, image: op, command: [/bin/op]}"), "out/op", map[string]string{"main": "B"}},
		{deployment("a", "{name: main, image: op}") + deployment("b", "{name: hook, image: op, args: [hook]}"), "any", map[string]string{"main": "B", "hook": "B"}},
		{three, folder, map[string]string{"x-controller": "B/controller", "b/main": "B/webhook"}},
		{three, "any", nil},
		{deployment("op", "{name: proxy, image: p}, {name: main, image: op}"), "any", nil},
	} {
		m, err := read(t, c.manifest)
		g.Expect(err).NotTo(HaveOccurred())
		programs, err := m.Match(c.binary, "B")
		g.Expect(programs).To(Equal(c.want), c.manifest)
		g.Expect(err != nil).To(Equal(c.want == nil))
	}
}

func TestArgumentsFollowTheProgram(t *testing.T) {
	g := NewWithT(t)
	arguments := func(fields string) ([]string, error) {
		m, err := read(t, deployment("op", "{name: c, "+fields+"}"))
		g.Expect(err).NotTo(HaveOccurred())
		return m.Containers[0].Arguments("bin/manager")
	}
	g.Expect(arguments("args: [a]")).To(Equal([]string{"a"}))
	g.Expect(arguments("command: [/op, run], args: [a]")).To(Equal([]string{"run", "a"}))
	g.Expect(arguments("command: [tini, --, /manager, run]")).To(Equal([]string{"run"}))
	for _, fields := range []string{
		"args: [/manager, -v]", "args: [manager, -v]", "args: [/usr/bin/other-name, -v]", "args: [--, manager, -v]",
		"command: [tini, --], args: [manager, -v]", "command: [dumb-init], args: [--, /manager, -v]", "command: [dumb-init], args: [/manager, -v]",
	} {
		g.Expect(arguments(fields)).To(Equal([]string{"-v"}), fields)
	}
	for fields, first := range map[string]string{
		"command: [/op], args: [manager]": "manager", "command: [/manager], args: [manager]": "manager", "args: [--dir=/manager]": "--dir=/manager",
		"args: [/etc/op.yaml]": "/etc/op.yaml", "args: [/etc/manager], volumeMounts: [{mountPath: /etc/}]": "/etc/manager", "args: [--]": "--",
	} {
		g.Expect(arguments(fields)).To(Equal([]string{first}), fields)
	}
	g.Expect(arguments("command: [/op, --dir], args: [/manager]")).To(Equal([]string{"--dir", "/manager"}))
	g.Expect(arguments("command: [/bin/sh, -c], args: [/manager -v]")).Error().To(MatchError(ContainSubstring("through a shell")))
	g.Expect(arguments("command: [/bin/sh, -c, exec /manager]")).Error().To(MatchError(ContainSubstring("through a shell")))
}

func TestWhatCannotBeInstalledIsNamed(t *testing.T) {
	g := NewWithT(t)
	m, err := read(t, deployment("op", "{name: manager, ports: [{name: hook, containerPort: 9443}]}, {name: proxy, ports: [{containerPort: 8443}]}")+`---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: op}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: op}, roleRef: {kind: ClusterRole, name: all},
 subjects: [{kind: ServiceAccount, name: op, namespace: home}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: all}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: of}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: jobs, labels: {part: of}}, rules: [{apiGroups: [batch], resources: [jobs], verbs: [create]}]}
---
{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {selector: {app: op}, ports: [{port: 443, targetPort: hook}, {port: 8443}]}}
---
{apiVersion: monitoring.example/v1, kind: Monitor, metadata: {name: m}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: for-tests, annotations: {helm.sh/hook: test}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: v}, webhooks: [
  {name: served, clientConfig: {service: {namespace: home, name: s}}}, {name: sidecars, clientConfig: {service: {namespace: home, name: s, port: 8443}}},
  {name: far, clientConfig: {url: "https://far.example"}}]}`)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(m.Choose(map[string]string{"manager": "B"})).To(Succeed())
	g.Expect(m.LeftOut).To(ConsistOf("ConfigMap for-tests", "Monitor m", HavePrefix("the container op/proxy"), HavePrefix("the webhook far,"), HavePrefix("the webhook sidecars,")))
	g.Expect(m.Webhooks[0].Object["webhooks"]).To(ConsistOf(HaveKeyWithValue("name", "served")))
	g.Expect(m.Containers).To(ConsistOf(HaveField("Pod.Namespace", "home")))
	g.Expect(m.Ports()).To(HaveEach(9443))
	g.Expect(m.NeedsControllers()).To(BeTrue(), "through the aggregated role")

	m, _ = read(t, operator)
	g.Expect(m.NeedsControllers()).To(BeFalse())
	g.Expect(m.Choose(map[string]string{"manger": "B"})).To(MatchError(ContainSubstring(`did you mean "manager"`)))
}

func TestASecretThatNothingMakesIsTheWebhooksCertificate(t *testing.T) {
	g := NewWithT(t)
	const hooked = `---
{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {selector: {app: op}, ports: [{port: 443}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: m}, webhooks: [{clientConfig: {service: {namespace: default, name: s}}}]}
`
	mounting := strings.Replace(operator, "containers:", "volumes: [{secret: {secretName: tls}}], containers:", 1) + hooked
	for content, issued := range map[string]bool{
		mounting: true, operator + hooked: false, mounting + "---\n{apiVersion: v1, kind: Secret, metadata: {name: tls}}": false,
	} {
		m, err := read(t, content)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(m.Choose(map[string]string{"manager": "B"})).To(Succeed())
		g.Expect(len(m.Certificates) == 1).To(Equal(issued), content)
		if issued {
			g.Expect(m.Certificates[0].Spec.DNSNames).To(ConsistOf("s.default.svc"))
			g.Expect(m.Webhooks[0].GetAnnotations()).To(HaveKeyWithValue(CAFromSecret, "default/tls"))
		}
	}
}

func TestAPlaceholderForAConversionStaysIfTheOperatorMayReplaceIt(t *testing.T) {
	g := NewWithT(t)
	replacing := operator + `---
{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {selector: {app: op}, ports: [{port: 443}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: other}, spec: {selector: {app: other}, ports: [{port: 443}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: m}, webhooks: [{clientConfig: {service: {namespace: default, name: s}}}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: op}, roleRef: {kind: ClusterRole, name: crds}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: crds}, rules: [{resources: [customresourcedefinitions], verbs: [update]}]}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.b.c}, spec: {versions: [{name: v1}, {name: v2}],
 conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: default, name: placeholder}}}}}}`
	for _, c := range []struct {
		from, to string
		stays    bool
	}{
		{"update", "patch", true}, {"update", "get", false}, {"[customresourcedefinitions]", "['*']", false},
		{"kind: ClusterRole, name: crds", "kind: ClusterRole, name: cluster-admin", false},
		{"name: placeholder", "name: other", false}, {"selector: {app: op}", "selector: {app: none}", false},
		{"service: {namespace: default, name: placeholder}", "url: 'https://far.example'", false},
	} {
		m, err := read(t, strings.Replace(replacing, c.from, c.to, 1))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(m.Choose(map[string]string{"manager": "B"})).To(Succeed())
		g.Expect(Conversion(m.CRDs[0]) != nil).To(Equal(c.stays), c.to)
	}
}
