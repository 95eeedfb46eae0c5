package install

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/manifest"
)

const (
	crossplaneFile = "crossplane.yaml"
	// Crossplane runs every provider in a container of this name, with this folder of certificates and this port for webhooks.
	providerContainer    = "package-runtime"
	providerCertificates = "/tls/server"
	providerPort         = 9443
)

// provider is the part of a package's crossplane.yaml that decides its permissions.
type provider struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Capabilities []string `json:"capabilities"`
		Controller   struct {
			PermissionRequests []rbacv1.PolicyRule `json:"permissionRequests"`
		} `json:"controller"`
	} `json:"spec"`
}

// readTree reads a package's folder and those below it. Like crossplane xpkg build, it leaves out the examples.
func readTree(root string) (objects []*unstructured.Unstructured, err error) {
	err = filepath.WalkDir(root+string(filepath.Separator), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		} else if filepath.Clean(dir) != filepath.Clean(root) && (entry.Name() == "examples" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		more, err := manifest.Read(dir)
		objects = append(objects, more...)
		return err
	})
	return objects, err
}

// installProvider does what Crossplane's package manager and RBAC manager do for a provider, whose package has no Deployment.
func (in *installer) installProvider(o *unstructured.Unstructured, crds []*apiextensionsv1.CustomResourceDefinition, objects []*unstructured.Unstructured) error {
	p, err := manifest.As[provider](o)
	if err != nil {
		return err
	}
	in.namespace = cmp.Or(in.namespace, "crossplane-system")
	in.grant("ClusterRole", "crossplane:provider:"+p.Name+":system", p.Name, p.rules(crds))

	selector, service := map[string]string{"pkg.crossplane.io/provider": p.Name}, serviceName(p.Name)
	deployment := appsv1.DeploymentSpec{Template: corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector},
		Spec: corev1.PodSpec{ServiceAccountName: p.Name, Containers: []corev1.Container{{
			Name: providerContainer, Image: p.Name,
			Env: []corev1.EnvVar{{Name: "POD_NAMESPACE", Value: in.namespace}, {Name: "TLS_SERVER_CERTS_DIR", Value: providerCertificates}},
		}}},
	}}
	mountCertificate(&deployment.Template.Spec, service, providerCertificates)
	in.add("apps/v1", "Deployment", p.Name, appsv1.Deployment{Spec: deployment})
	in.serve(service, &deployment, []corev1.ServicePort{{Port: providerPort}})

	for _, crd := range crds {
		if c := crd.Spec.Conversion; c != nil && c.Strategy == apiextensionsv1.WebhookConverter {
			reference := admissionv1.ServiceReference{Namespace: in.namespace, Name: service, Port: new(int32(providerPort)), Path: new("/convert")}
			if shipped := Conversion(crd); shipped != nil && shipped.Service != nil {
				reference.Path = shipped.Service.Path
			}
			in.convertWith(crd, reference, []string{"v1"})
		}
	}
	for _, config := range objects {
		if kinds[config.GroupVersionKind().GroupKind().String()].role == webhook {
			in.redirectWebhooks(config, service)
		}
	}
	return nil
}

// redirectWebhooks points a configuration's webhooks at the provider's Service, and keeps their paths.
func (in *installer) redirectWebhooks(config *unstructured.Unstructured, service string) {
	hooks, _ := config.Object["webhooks"].([]any)
	for _, hook := range hooks {
		fields, ok := hook.(map[string]any)
		if !ok {
			continue // Choose reports it
		}
		for key, value := range map[string]any{"namespace": in.namespace, "name": service, "port": int64(providerPort)} {
			_ = unstructured.SetNestedField(fields, value, "clientConfig", "service", key)
		}
	}
	in.trust(config, service)
}

// rules are those of the ClusterRole that Crossplane binds to a provider. They do not let it delete objects of its own kinds.
func (p provider) rules(crds []*apiextensionsv1.CustomResourceDefinition) []rbacv1.PolicyRule {
	rules := []rbacv1.PolicyRule{{APIGroups: []string{"", "coordination.k8s.io"}, Resources: []string{"secrets", "configmaps", "events", "leases"}, Verbs: []string{"*"}}}
	for _, crd := range crds {
		group, plural := []string{crd.Spec.Group}, crd.Spec.Names.Plural
		rules = append(rules,
			rbacv1.PolicyRule{APIGroups: group, Resources: []string{plural, plural + "/status"}, Verbs: []string{"get", "list", "watch", "update", "patch", "create"}},
			rbacv1.PolicyRule{APIGroups: group, Resources: []string{plural + "/finalizers"}, Verbs: []string{"update"}})
	}
	if slices.ContainsFunc(p.Spec.Capabilities, func(name string) bool {
		return strings.EqualFold(strings.NewReplacer("-", "", "_", "").Replace(name), "SafeStart")
	}) {
		rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{apiextensionsv1.GroupName}, Resources: []string{"customresourcedefinitions"}, Verbs: readVerbs})
	}
	return append(rules, p.Spec.Controller.PermissionRequests...)
}
