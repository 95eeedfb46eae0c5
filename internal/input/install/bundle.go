package install

import (
	"cmp"
	"fmt"
	"os"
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
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/telltale/telltale/internal/input/manifest"
)

// bundleManifests is the folder of an OLM bundle that has its objects.
const bundleManifests = "manifests"

var readVerbs = []string{"get", "list", "watch"}

// clusterServiceVersion is the part of a bundle's ClusterServiceVersion that says how the operator is installed.
type clusterServiceVersion struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		InstallModes []installMode `json:"installModes"`
		Install      struct {
			Spec struct {
				Deployments        []bundledDeployment `json:"deployments"`
				Permissions        []permission        `json:"permissions"`
				ClusterPermissions []permission        `json:"clusterPermissions"`
			} `json:"spec"`
		} `json:"install"`
		Webhooks    []bundledWebhook `json:"webhookdefinitions"`
		APIServices struct {
			Owned []metav1.APIResource `json:"owned"`
		} `json:"apiservicedefinitions"`
	} `json:"spec"`
}

type installMode struct {
	Type      string `json:"type"`
	Supported bool   `json:"supported"`
}

type bundledDeployment struct {
	Name   string                `json:"name"`
	Labels map[string]string     `json:"label"`
	Spec   appsv1.DeploymentSpec `json:"spec"`
}

type permission struct {
	ServiceAccountName string              `json:"serviceAccountName"`
	Rules              []rbacv1.PolicyRule `json:"rules"`
}

// bundledWebhook has the fields of a webhook, but says in its own way where that is served.
type bundledWebhook struct {
	admissionv1.MutatingWebhook `json:",inline"`
	Type                        string             `json:"type"`
	GenerateName                string             `json:"generateName"`
	DeploymentName              string             `json:"deploymentName"`
	ContainerPort               int32              `json:"containerPort"`
	TargetPort                  intstr.IntOrString `json:"targetPort"`
	WebhookPath                 *string            `json:"webhookPath"`
	ConversionCRDs              []string           `json:"conversionCRDs"`
}

func (w bundledWebhook) port() int32 { return cmp.Or(w.ContainerPort, WebhookPort) }

// isBundle reports whether a folder is laid out as an OLM bundle.
func isBundle(dir string) bool {
	files, _ := os.ReadDir(filepath.Join(dir, bundleManifests))
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		return strings.Contains(file.Name(), "clusterserviceversion") || isFile(filepath.Join(dir, "metadata", "annotations.yaml"))
	})
}

// installBundle does what OLM does for a ClusterServiceVersion. The operator watches all namespaces if it supports that, and
// otherwise its own.
func (in *installer) installBundle(o *unstructured.Unstructured, m *Manifest) error {
	csv, err := manifest.As[clusterServiceVersion](o)
	if err != nil {
		return err
	}
	everywhere := slices.Contains(csv.Spec.InstallModes, installMode{"AllNamespaces", true})
	if everywhere {
		in.namespace = cmp.Or(in.namespace, csv.Annotations["operatorframework.io/suggested-namespace"], "operators")
	}
	in.namespace = cmp.Or(in.namespace, metav1.NamespaceDefault)
	m.Examples = csv.Annotations["alm-examples"]
	for _, api := range csv.Spec.APIServices.Owned {
		m.LeftOut = append(m.LeftOut, "the APIService "+api.Version+"."+api.Group)
	}

	strategy := csv.Spec.Install.Spec
	for i, p := range slices.Concat(strategy.ClusterPermissions, strategy.Permissions) {
		kind, local := "ClusterRole", i >= len(strategy.ClusterPermissions)
		if local && everywhere {
			p.Rules = append(p.Rules, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: readVerbs})
		} else if local {
			kind = "Role"
		}
		account := cmp.Or(p.ServiceAccountName, "default")
		in.add("v1", rbacv1.ServiceAccountKind, account, corev1.ServiceAccount{})
		in.grant(kind, fmt.Sprint(csv.Name, "-", i+1), account, p.Rules)
	}
	watched := in.namespace
	if everywhere {
		watched = ""
	}
	for _, d := range strategy.Deployments {
		d.Spec.Template.Annotations = labels.Merge(d.Spec.Template.Annotations, labels.Set{"olm.targetNamespaces": watched, "olm.operatorNamespace": in.namespace})
		in.addBundledDeployment(d, csv.Spec.Webhooks)
	}
	for _, hook := range csv.Spec.Webhooks {
		if err := in.addBundledWebhook(hook, watched, m.CRDs); err != nil {
			return fmt.Errorf("ClusterServiceVersion %s: %w", csv.Name, err)
		}
	}
	return nil
}

// addBundledDeployment adds a Deployment. If it serves webhooks, it gets a Service, and a certificate in both of OLM's folders.
func (in *installer) addBundledDeployment(d bundledDeployment, hooks []bundledWebhook) {
	var ports []corev1.ServicePort
	for _, hook := range hooks {
		if hook.DeploymentName == d.Name && !slices.ContainsFunc(ports, func(p corev1.ServicePort) bool { return p.Port == hook.port() }) {
			ports = append(ports, corev1.ServicePort{Name: fmt.Sprint("port-", hook.port()), Port: hook.port(), TargetPort: hook.TargetPort})
		}
	}
	if len(ports) > 0 {
		service, pod := serviceName(d.Name), &d.Spec.Template.Spec
		in.serve(service, &d.Spec, ports)
		mountCertificate(pod, service, "/tmp/k8s-webhook-server/serving-certs")
		mountCertificate(pod, service, "/apiserver.local.config/certificates",
			corev1.KeyToPath{Key: corev1.TLSCertKey, Path: "apiserver.crt"}, corev1.KeyToPath{Key: corev1.TLSPrivateKeyKey, Path: "apiserver.key"})
	}
	in.add("apps/v1", "Deployment", d.Name, appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Labels: d.Labels}, Spec: d.Spec})
}

// addBundledWebhook adds a webhook's configuration, or sets the conversion of its CRDs. watched is empty for all namespaces.
func (in *installer) addBundledWebhook(hook bundledWebhook, watched string, crds []*apiextensionsv1.CustomResourceDefinition) error {
	service := admissionv1.ServiceReference{Namespace: in.namespace, Name: serviceName(hook.DeploymentName), Port: new(hook.port()), Path: hook.WebhookPath}
	switch hook.Type {
	case "ConversionWebhook":
		for _, crd := range crds {
			if slices.Contains(hook.ConversionCRDs, crd.Name) {
				in.convertWith(crd, service, hook.AdmissionReviewVersions)
			}
		}
	case "MutatingAdmissionWebhook", "ValidatingAdmissionWebhook":
		hook.Name, hook.ClientConfig = strings.TrimSuffix(hook.GenerateName, "-"), admissionv1.WebhookClientConfig{Service: &service}
		if watched != "" {
			hook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: watched}}
		}
		// A validating webhook has the same fields, but for one that is left out when it is not set.
		config := in.add(admissionv1.SchemeGroupVersion.String(), strings.Replace(hook.Type, "AdmissionWebhook", "WebhookConfiguration", 1), hook.Name,
			admissionv1.MutatingWebhookConfiguration{Webhooks: []admissionv1.MutatingWebhook{hook.MutatingWebhook}})
		in.trust(config, service.Name)
	default:
		return fmt.Errorf("the webhook %s has the unknown type %q", hook.GenerateName, hook.Type)
	}
	return nil
}
