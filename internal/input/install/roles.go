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

// bindings returns the RoleBindings and ClusterRoleBindings. It ignores errors, because the apiserver will refuse a malformed one.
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

func allowsAny(have []string, wanted ...string) bool {
	return slices.ContainsFunc(have, func(s string) bool { return s == "*" || slices.Contains(wanted, s) })
}

// bindsBuiltInRole reports whether a binding is to a role that Kubernetes ships and fills in by itself.
func bindsBuiltInRole(binding *rbacv1.RoleBinding) bool {
	return binding.RoleRef.Kind == "ClusterRole" && slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, binding.RoleRef.Name)
}

// granting returns the bindings of roles that have a wanted rule, or are built in.
func (m *Manifest) granting(wanted func(rbacv1.PolicyRule) bool) []*rbacv1.RoleBinding {
	roles := map[string][]*rbacv1.Role{}
	for _, kind := range []string{"Role", "ClusterRole"} {
		roles[kind], _ = manifest.OfKind[rbacv1.Role](m.Lasting, kind)
	}
	return slices.DeleteFunc(bindings(m.Lasting), func(binding *rbacv1.RoleBinding) bool {
		ref := binding.RoleRef
		return !bindsBuiltInRole(binding) &&
			!slices.ContainsFunc(roles[ref.Kind], func(role *rbacv1.Role) bool { return role.Name == ref.Name && slices.ContainsFunc(role.Rules, wanted) })
	})
}

// NeedsControllers reports whether the operator may create objects, such as Deployments, that need the controller manager, or has one of the
// roles that the controller manager fills in.
func (m *Manifest) NeedsControllers() bool {
	return len(m.granting(func(rule rbacv1.PolicyRule) bool {
		return allowsAny(rule.Verbs, "create", "patch") && allowsAny(rule.APIGroups, "", "apps", "batch") &&
			allowsAny(rule.Resources, "deployments", "statefulsets", "daemonsets", "replicasets", "jobs", "persistentvolumeclaims")
	})) > 0
}

// editsCRDs reports whether the operator has explicit permission to change CRDs. A wildcard does not count.
func (m *Manifest) editsCRDs() bool {
	return len(slices.DeleteFunc(m.granting(func(rule rbacv1.PolicyRule) bool {
		return allowsAny(rule.Verbs, "update", "patch") && slices.Contains(rule.Resources, "customresourcedefinitions")
	}), bindsBuiltInRole)) > 0
}

// WatchNamespace returns the namespace in which RBAC lets the operator watch a kind. It is empty if the operator may watch the default namespace.
func (m *Manifest) WatchNamespace(crd *apiextensionsv1.CustomResourceDefinition) string {
	all := m.granting(func(rule rbacv1.PolicyRule) bool {
		return allowsAny(rule.Verbs, "watch") && allowsAny(rule.APIGroups, crd.Spec.Group) && allowsAny(rule.Resources, crd.Spec.Names.Plural)
	})
	if len(all) == 0 || slices.ContainsFunc(all, func(b *rbacv1.RoleBinding) bool { return b.Namespace == "" || b.Namespace == metav1.NamespaceDefault }) {
		return ""
	}
	return all[0].Namespace
}
