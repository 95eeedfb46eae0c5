package install

import (
	"path"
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
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/telltale/telltale/internal/printable"
)

// installer makes the objects that a package manager, OLM or Crossplane, would make for a package.
type installer struct {
	namespace string
	made      []*unstructured.Unstructured
}

func (in *installer) add(apiVersion, kind, name string, typed any) *unstructured.Unstructured {
	o := &unstructured.Unstructured{}
	_ = kjson.Unmarshal(printable.JSON(typed), &o.Object) // it has just been encoded
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetName(name)
	o.SetNamespace(in.namespace) // it is removed again if the kind has none
	in.made = append(in.made, o)
	return o
}

// grant adds a Role or a ClusterRole, and binds it to a ServiceAccount.
func (in *installer) grant(kind, name, account string, rules []rbacv1.PolicyRule) {
	in.add(rbacv1.SchemeGroupVersion.String(), kind, name, rbacv1.Role{Rules: rules})
	in.add(rbacv1.SchemeGroupVersion.String(), kind+"Binding", name, rbacv1.RoleBinding{
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: in.namespace, Name: account}},
	})
}

// serve adds a Service for a Deployment's pods, and its Certificate. The Certificate and its Secret are named like the Service.
func (in *installer) serve(service string, deployment *appsv1.DeploymentSpec, ports []corev1.ServicePort) {
	in.add("v1", "Service", service, corev1.Service{Spec: corev1.ServiceSpec{Selector: deployment.Template.Labels, Ports: ports}})
	var certificate Certificate
	certificate.Spec.SecretName, certificate.Spec.DNSNames = service, []string{service + "." + in.namespace + ".svc"}
	in.add("cert-manager.io/v1", "Certificate", service, certificate)
}

// mountCertificate mounts the Secret of a Service in each container, in place of what is at that folder. With no items, it has all keys.
func mountCertificate(pod *corev1.PodSpec, service, dir string, items ...corev1.KeyToPath) {
	volume := "serving-" + path.Base(dir)
	replaced := []string{volume}
	for i := range pod.Containers {
		var mounts []corev1.VolumeMount
		for _, mount := range pod.Containers[i].VolumeMounts {
			if path.Clean(mount.MountPath) == dir {
				replaced = append(replaced, mount.Name)
			} else {
				mounts = append(mounts, mount)
			}
		}
		pod.Containers[i].VolumeMounts = append(mounts, corev1.VolumeMount{Name: volume, MountPath: dir})
	}
	pod.Volumes = append(slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return slices.Contains(replaced, v.Name) }),
		corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: service, Items: items}}})
}

// trust asks for the CA of a Service to be filled into a webhook configuration or a CRD.
func (in *installer) trust(holder metav1.Object, service string) {
	holder.SetAnnotations(labels.Merge(holder.GetAnnotations(), labels.Set{CAFromCertificate: path.Join(in.namespace, service)}))
}

// convertWith points a CRD's conversion at a Service.
func (in *installer) convertWith(crd *apiextensionsv1.CustomResourceDefinition, service admissionv1.ServiceReference, reviewVersions []string) {
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{Service: (*apiextensionsv1.ServiceReference)(&service)},
			ConversionReviewVersions: reviewVersions,
		},
	}
	in.trust(crd, service.Name)
}

// serviceName returns a valid name for the Service of a Deployment.
func serviceName(deployment string) string {
	return strings.ReplaceAll(deployment[:min(len(deployment), 55)], ".", "-") + "-service"
}

// unpack replaces each object that describes a package by those that its package manager would make. It returns the namespace in
// which they are installed.
func (m *Manifest) unpack(objects []*unstructured.Unstructured, namespace string) (unpacked []*unstructured.Unstructured, installed string, err error) {
	in := &installer{namespace: namespace}
	for _, o := range objects {
		switch o.GroupVersionKind().GroupKind().String() {
		case "ClusterServiceVersion.operators.coreos.com":
			err = in.installBundle(o, m)
		case "Provider.meta.pkg.crossplane.io":
			err = in.installProvider(o, m.CRDs, objects)
		default:
			unpacked = append(unpacked, o)
		}
		if err != nil {
			return nil, "", err
		}
	}
	return append(unpacked, in.made...), in.namespace, nil
}
