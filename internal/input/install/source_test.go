package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/telltale/telltale/internal/input/manifest"
)

// folder writes files into a folder whose name a shell, or helm's flags, would take apart.
func folder(t *testing.T, files map[string]string) string {
	g, dir := NewWithT(t), filepath.Join(t.TempDir(), `a, "b" $c`)
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700)).To(Succeed())
	}
	return dir
}

const convertedCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: toys.example.com},
 spec: {group: example.com, scope: Namespaced, names: {kind: Toy, plural: toys}, versions: [{name: v1}, {name: v2}], conversion: {strategy: Webhook}}}`

var chart = map[string]string{
	"Chart.yaml":    "{apiVersion: v2, name: toy, version: 1.0.0, kubeVersion: '>=1.99.0'}",
	"values.yaml":   "level: info",
	"crds/toy.yaml": convertedCRD,
	"templates/all.yaml": deployment("'{{ .Release.Name }}'", `{name: manager, args: ['{{ required "give a level" .Values.level }}', '{{ .Release.Namespace }}']}`) +
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: '{{ randAlphaNum 20 }}'}\n",
}

func TestAChartIsRenderedWithItsValuesAndKnownByThem(t *testing.T) {
	g, dir := NewWithT(t), folder(t, chart)
	values := folder(t, map[string]string{"debug": "level: debug", "none": "level: null"})
	source := Source{Paths: []string{dir}, Values: []string{filepath.Join(values, "debug")}, Namespace: "toys", Kubernetes: "v1.99.0"}
	first, err := source.Read()
	g.Expect(first, err).To(HaveField("Containers", ConsistOf(And(
		HaveField("Deployment", "toy"), HaveField("Args", Equal([]string{"debug", "toys"})), HaveField("Pod.Namespace", "toys")))))
	g.Expect(first.CRDs).To(HaveLen(1))

	source.Paths = []string{filepath.Join(folder(t, chart), "Chart.yaml")}
	g.Expect(source.Read()).To(And(HaveField("Digest", first.Digest), HaveField("Settings", Not(Equal(first.Settings)))), "a sweep can be resumed")
	source.Paths = []string{dir}
	g.Expect(os.WriteFile(filepath.Join(dir, "templates", "_new.tpl"), nil, 0o600)).To(Succeed())
	changed, err := source.Read()
	g.Expect(changed, err).NotTo(HaveField("Digest", first.Digest))
	source.Values = nil
	g.Expect(source.Read()).NotTo(HaveField("Digest", changed.Digest))

	g.Expect(exec.Command("helm", "package", dir, "--destination", values).Run()).To(Succeed())
	source.Paths, source.Namespace = []string{filepath.Join(values, "toy-1.0.0.tgz")}, ""
	g.Expect(source.Read()).To(HaveField("Containers", ConsistOf(HaveField("Args", Equal([]string{"info", "default"})))))
	source.Values = []string{filepath.Join(values, "none")}
	g.Expect(source.Read()).Error().To(MatchError(And(ContainSubstring("helm template"), ContainSubstring("give a level"))))
}

func TestAKustomizationIsBuilt(t *testing.T) {
	g := NewWithT(t)
	dir := folder(t, map[string]string{"base/op.yaml": operator, "base/kustomization.yaml": "resources: [op.yaml]",
		"top/kustomization.yml": "{resources: [../base], namePrefix: my-}", "broken/Kustomization": "resources: [absent.yaml]"})
	g.Expect(Source{Paths: []string{dir + "/top"}}.Read()).To(HaveField("Containers", ConsistOf(HaveField("Deployment", "my-op"))))
	g.Expect(Source{Paths: []string{dir + "/broken"}}.Read()).Error().To(MatchError(ContainSubstring("absent.yaml")))
	g.Expect(Source{Paths: []string{dir + "/top"}, Values: []string{"v.yaml"}}.Read()).Error().To(MatchError(ContainSubstring("values are for a chart")))
}

func TestAMissingOrEndlessRendererIsNamed(t *testing.T) {
	g, kustomization := NewWithT(t), Source{Paths: []string{folder(t, map[string]string{"kustomization.yaml": ""})}}
	t.Setenv("PATH", t.TempDir())
	g.Expect(Source{Paths: []string{folder(t, chart)}}.Read()).Error().To(MatchError(ContainSubstring("no helm on PATH")))
	g.Expect(kustomization.Read()).Error().To(MatchError(ContainSubstring("neither kustomize nor kubectl")))

	t.Setenv("PATH", folder(t, map[string]string{"kubectl": "#!/bin/sh\n[ $1 = kustomize ] && exec /usr/bin/yes"}))
	g.Expect(kustomization.Read()).Error().To(MatchError(And(ContainSubstring("kubectl kustomize"), ContainSubstring("limit of 32 MiB"))))
}

func mountPaths(c Container) (paths []string) {
	for _, mount := range c.VolumeMounts {
		paths = append(paths, mount.MountPath)
	}
	return paths
}

func TestACrossplaneProviderGetsWhatCrossplaneWouldGiveIt(t *testing.T) {
	g := NewWithT(t)
	dir := folder(t, map[string]string{
		"crossplane.yaml": "{apiVersion: meta.pkg.crossplane.io/v1, kind: Provider, metadata: {name: provider-toy}, spec: {capabilities: [safe-start]}}",
		"crds/toy.yaml":   convertedCRD, "examples/toy.yaml": "{apiVersion: example.com/v1, kind: Toy, metadata: {name: t}}",
		"webhookconfigurations/all.yaml": `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: v},
 webhooks: [{name: w, clientConfig: {service: {namespace: system, name: webhook-service, path: /validate}}}]}`,
	})
	m, err := Source{Paths: []string{dir}}.Read()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(m.Choose(map[string]string{"package-runtime": "B"})).To(Succeed())
	g.Expect(m.LeftOut).To(BeEmpty(), "the webhook and the conversion are served")
	g.Expect(m.Custom).To(BeEmpty())
	g.Expect(m.Containers).To(ConsistOf(And(HaveField("Pod.Namespace", "crossplane-system"), WithTransform(mountPaths, ConsistOf("/tls/server")))))
	g.Expect(Conversion(m.CRDs[0]).Service.Path).To(HaveValue(Equal("/convert")))
	g.Expect(m.Certificates).To(ConsistOf(HaveField("Spec.DNSNames", ConsistOf("provider-toy-service.crossplane-system.svc"))))
	g.Expect(manifest.OfKind[rbacv1.ClusterRole](m.Lasting, "ClusterRole")).To(ConsistOf(HaveField("Rules", ContainElements(
		And(HaveField("Resources", ConsistOf("toys", "toys/status")), HaveField("Verbs", Not(ContainElement("delete")))),
		HaveField("Resources", ConsistOf("customresourcedefinitions"))))))
	g.Expect(Source{Paths: []string{dir + "/crds"}}.Read()).Error().To(MatchError(ContainSubstring("the folder with crossplane.yaml")))
}

const csv = `{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: toy.v1.0.0, namespace: placeholder, annotations: {alm-examples: "[]"}},
 spec: {installModes: [{type: OwnNamespace, supported: true}, {type: AllNamespaces, supported: true}],
  install: {strategy: deployment, spec: {
   permissions: [{serviceAccountName: op, rules: [{apiGroups: [example.com], resources: [toys], verbs: [watch]}]}],
   deployments: [{name: op, spec: {template: {metadata: {labels: {app: op}}, spec: {serviceAccountName: op, volumes: [{name: cert, secret: {secretName: absent}}],
    containers: [{name: manager, volumeMounts: [{name: cert, mountPath: /tmp/k8s-webhook-server/serving-certs}]}]}}}}]}},
  webhookdefinitions: [
   {type: ValidatingAdmissionWebhook, generateName: vtoy.example.com, deploymentName: op, containerPort: 443, targetPort: 9443, webhookPath: /validate, sideEffects: None},
   {type: ConversionWebhook, generateName: ctoy.example.com, deploymentName: op, targetPort: 9443, webhookPath: /convert, conversionCRDs: [toys.example.com]}]}}`

func TestABundleGetsWhatOLMWouldGiveIt(t *testing.T) {
	g := NewWithT(t)
	readBundle := func(csv, namespace string) *Manifest {
		m, err := Source{Namespace: namespace, Paths: []string{folder(t, map[string]string{
			"manifests/toy.clusterserviceversion.yaml": csv, "manifests/crd.yaml": convertedCRD,
			"manifests/config.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}",
		})}}.Read()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(m.Choose(map[string]string{"manager": "B"})).To(Succeed())
		g.Expect(m.LeftOut).To(BeEmpty())
		return m
	}
	m := readBundle(csv, "")
	g.Expect(m.Examples).To(Equal("[]"))
	g.Expect(m.Settings).To(ConsistOf(WithTransform(ID, Equal("ConfigMap/operators/c"))))
	g.Expect(m.Containers).To(ConsistOf(And(HaveField("Pod.Annotations", HaveKeyWithValue("olm.targetNamespaces", "")),
		HaveField("Pod.Spec.Volumes", HaveEach(HaveField("Secret.SecretName", "op-service"))),
		WithTransform(mountPaths, ConsistOf("/tmp/k8s-webhook-server/serving-certs", "/apiserver.local.config/certificates")))))
	g.Expect(m.Ports()).To(ConsistOf(9443))
	g.Expect(m.WatchNamespace(m.CRDs[0])).To(BeEmpty())
	g.Expect(m.CRDs[0].Annotations).To(HaveKeyWithValue(CAFromCertificate, "operators/op-service"))
	g.Expect(manifest.OfKind[Webhooks](m.Webhooks, "ValidatingWebhookConfiguration")).To(ConsistOf(HaveField("Webhooks", ConsistOf(And(
		HaveField("Name", "vtoy.example.com"), HaveField("ClientConfig.Service.Path", HaveValue(Equal("/validate"))), HaveField("NamespaceSelector", BeNil()))))))

	m = readBundle(strings.Replace(csv, "AllNamespaces, supported: true", "AllNamespaces, supported: false", 1), "toys")
	g.Expect(m.WatchNamespace(m.CRDs[0])).To(Equal("toys"))
	g.Expect(m.Containers[0].Pod.Annotations).To(HaveKeyWithValue("olm.targetNamespaces", "toys"))
	g.Expect(manifest.OfKind[Webhooks](m.Webhooks, "ValidatingWebhookConfiguration")).To(ConsistOf(HaveField("Webhooks", ConsistOf(
		HaveField("NamespaceSelector.MatchLabels", HaveKeyWithValue(corev1.LabelMetadataName, "toys"))))))
}
