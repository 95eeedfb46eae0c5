package infraerrors

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/harness/lasterror"
	"github.com/telltale/telltale/harness/openstack"
)

var infrastructureKind = schema.GroupVersionKind{Group: "extensions.gardener.cloud", Version: "v1alpha1", Kind: "Infrastructure"}

const (
	operationAnnotation = "gardener.cloud/operation"
	timestampAnnotation = "gardener.cloud/timestamp"
	providerAPI         = "openstack.provider.extensions.gardener.cloud/v1alpha1"
	secretName          = "cloudprovider"
	// sshKey is well formed, and all zeros.
	sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
)

// The objects are unstructured so that nothing a subject writes is lost or refused in decoding.
type fields = map[string]any

func (sh *shoot) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: sh.name, Labels: map[string]string{"gardener.cloud/role": "shoot"}}}
}

func (sh *shoot) secretObject() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: sh.name, Name: secretName}, StringData: maps.Clone(sh.secret)}
}

func (sh *shoot) cluster(keystoneURL string) *unstructured.Unstructured {
	core := func(kind string, spec fields) fields {
		return fields{"apiVersion": "core.gardener.cloud/v1beta1", "kind": kind, "spec": spec}
	}
	cluster := &unstructured.Unstructured{Object: fields{"spec": fields{
		"cloudProfile": core("CloudProfile", fields{
			"providerConfig": fields{"apiVersion": providerAPI, "kind": "CloudProfileConfig", "keystoneURL": keystoneURL},
		}),
		"seed":  core("Seed", fields{}),
		"shoot": core("Shoot", fields{}),
	}}}
	cluster.SetGroupVersionKind(infrastructureKind.GroupVersion().WithKind("Cluster"))
	cluster.SetName(sh.name)
	return cluster
}

func (sh *shoot) infrastructure() *unstructured.Unstructured {
	infra := &unstructured.Unstructured{Object: fields{"spec": fields{
		"type":         "openstack",
		"region":       openstack.Region,
		"secretRef":    fields{"namespace": sh.name, "name": secretName},
		"sshPublicKey": base64.StdEncoding.EncodeToString([]byte(sshKey)),
		"providerConfig": fields{
			"apiVersion": providerAPI, "kind": "InfrastructureConfig",
			"floatingPoolName": cmp.Or(sh.pool, "public"), "networks": fields{"workers": "10.250.0.0/19"},
		},
	}}}
	infra.SetGroupVersionKind(infrastructureKind)
	infra.SetNamespace(sh.name)
	infra.SetName(sh.name)
	annotations := map[string]string{operationAnnotation: "reconcile"}
	maps.Copy(annotations, sh.Subject.File.ObjectAnnotations)
	infra.SetAnnotations(annotations)
	return infra
}

// operation reads a field of status.lastOperation.
func operation(infra *unstructured.Unstructured, field string) string {
	value, _, _ := unstructured.NestedString(infra.Object, "status", "lastOperation", field)
	return value
}

// describe reads like "Create/Error [ERR_INFRA_UNAUTHORIZED]: the description".
func describe(infra *unstructured.Unstructured) string {
	text := "no lastOperation"
	if state := operation(infra, "state"); state != "" {
		text = operation(infra, "type") + "/" + state
	}
	switch e, err := lasterror.Of(infra); {
	case err != nil:
		return fmt.Sprintf("%s: %v", text, err)
	case e != nil:
		return fmt.Sprintf("%s %v: %s", text, e.Codes, e.Description)
	}
	return text
}
