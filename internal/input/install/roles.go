package install

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/telltale/telltale/internal/input/manifest"
)

// bindings returns those of both kinds. The apiserver will refuse one that has another shape.
func bindings(objects []*unstructured.Unstructured) []*rbacv1.RoleBinding {
	local, _ := manifest.OfKind[rbacv1.RoleBinding](objects, "RoleBinding")
	global, _ := manifest.OfKind[rbacv1.RoleBinding](objects, "ClusterRoleBinding")
	return append(local, global...)
}

// aggregate fills in the ClusterRoles that are made of others, as the controller manager would.
func (m *Manifest) aggregate() error {
	roles, err := manifest.OfKind[rbacv1.ClusterRole](m.Lasting, "ClusterRole")
	if err != nil {
		return err
	}
	var gather func(role *rbacv1.ClusterRole, seen map[string]bool) ([]rbacv1.PolicyRule, error)
	gather = func(role *rbacv1.ClusterRole, seen map[string]bool) (rules []rbacv1.PolicyRule, err error) {
		seen[role.Name] = true
		if role.AggregationRule == nil {
			return role.Rules, nil
		}
		for _, wanted := range role.AggregationRule.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&wanted)
			for _, part := range roles {
				if err == nil && !seen[part.Name] && selector.Matches(labels.Set(part.Labels)) {
					var more []rbacv1.PolicyRule
					more, err = gather(part, seen)
					rules = append(rules, more...)
				}
			}
			if err != nil {
				return nil, fmt.Errorf("ClusterRole %s: %w", role.Name, err)
			}
		}
		return rules, nil
	}
	for _, role := range roles {
		if role.AggregationRule == nil {
			continue
		}
		role.Rules, err = gather(role, map[string]bool{})
		if err != nil {
			return err
		}
		o := m.Lasting[slices.IndexFunc(m.Lasting, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == "ClusterRole" && o.GetName() == role.Name
		})]
		o.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(role)
		if err != nil {
			return err
		}
	}
	return nil
}

func meets(have []string, wanted ...string) bool {
	return slices.ContainsFunc(have, func(s string) bool { return s == "*" || slices.Contains(wanted, s) })
}

// shipped reports whether a binding is to a role that Kubernetes ships and fills in by itself.
func shipped(binding *rbacv1.RoleBinding) bool {
	return binding.RoleRef.Kind == "ClusterRole" && slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, binding.RoleRef.Name)
}

// granting returns the bindings of roles that have a wanted rule, or are shipped.
func (m *Manifest) granting(wanted func(rbacv1.PolicyRule) bool) []*rbacv1.RoleBinding {
	roles := map[string][]*rbacv1.Role{}
	for _, kind := range []string{"Role", "ClusterRole"} {
		roles[kind], _ = manifest.OfKind[rbacv1.Role](m.Lasting, kind)
	}
	return slices.DeleteFunc(bindings(m.Lasting), func(binding *rbacv1.RoleBinding) bool {
		ref := binding.RoleRef
		return !shipped(binding) &&
			!slices.ContainsFunc(roles[ref.Kind], func(role *rbacv1.Role) bool { return role.Name == ref.Name && slices.ContainsFunc(role.Rules, wanted) })
	})
}

// NeedsControllers reports whether the operator may make what only the controller manager takes further, or has one of the
// roles that the controller manager fills in.
func (m *Manifest) NeedsControllers() bool {
	return len(m.granting(func(rule rbacv1.PolicyRule) bool {
		return meets(rule.Verbs, "create", "patch") && meets(rule.APIGroups, "", "apps", "batch") &&
			meets(rule.Resources, "deployments", "statefulsets", "daemonsets", "replicasets", "jobs", "persistentvolumeclaims")
	})) > 0
}

// editsCRDs reports whether the operator asks for leave to change CRDs. A wildcard says nothing of what it does.
func (m *Manifest) editsCRDs() bool {
	return len(slices.DeleteFunc(m.granting(func(rule rbacv1.PolicyRule) bool {
		return meets(rule.Verbs, "update", "patch") && slices.Contains(rule.Resources, "customresourcedefinitions")
	}), shipped)) > 0
}

// Confined returns the namespace to which the roles confine the operator's watch of a kind, if that is not the default one.
func (m *Manifest) Confined(crd *apiextensionsv1.CustomResourceDefinition) string {
	all := m.granting(func(rule rbacv1.PolicyRule) bool {
		return meets(rule.Verbs, "watch") && meets(rule.APIGroups, crd.Spec.Group) && meets(rule.Resources, crd.Spec.Names.Plural)
	})
	if len(all) == 0 || slices.ContainsFunc(all, func(b *rbacv1.RoleBinding) bool { return b.Namespace == "" || b.Namespace == metav1.NamespaceDefault }) {
		return ""
	}
	return all[0].Namespace
}
