package plane

import (
	"context"
	"errors"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/internal/timing"
)

// Account is an API user of its own, so that the audit log tells its requests from all others.
type Account struct {
	User   string
	Config *rest.Config

	plane           *Plane
	namespace, name string
}

// TokenIssuer is the issuer of an envtest plane's tokens, and the audience of those that are for the apiserver. kubeadm uses the same.
const TokenIssuer = "https://kubernetes.default.svc.cluster.local"

// Everything is the rules of a cluster administrator.
func Everything() []rbacv1.PolicyRule {
	all := []string{"*"}
	return []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}, {Verbs: all, NonResourceURLs: all}}
}

// NewAccount creates a ServiceAccount with the given cluster-wide rules, and returns once they are in force. Unlike a
// client certificate, a ServiceAccount can be had on every plane.
func (t *Tracker) NewAccount(ctx context.Context, name string, rules []rbacv1.PolicyRule) (*Account, error) {
	account, err := t.newAccount(ctx, name, rules)
	if err != nil {
		return nil, fmt.Errorf("creating the API user %s: %w", name, err)
	}
	return account, nil
}

func (t *Tracker) newAccount(ctx context.Context, name string, rules []rbacv1.PolicyRule) (*Account, error) {
	ctx, cancel := context.WithTimeout(ctx, t.plane.timing.Setup())
	defer cancel()
	const namespace = metav1.NamespaceDefault
	if err := t.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}); err != nil {
		return nil, err
	}
	account, err := t.plane.Login(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	return account, t.grant(ctx, "", name, rules)
}

// Login returns the account of a ServiceAccount that exists.
func (p *Plane) Login(ctx context.Context, namespace, name string) (account *Account, err error) {
	account = &Account{User: userOf(namespace, name), Config: rest.AnonymousClientConfig(p.Config), plane: p, namespace: namespace, name: name}
	account.Config.BearerToken, err = account.NewToken(ctx)
	if err != nil {
		return nil, err
	}
	return account, nil
}

// NewToken has the apiserver issue another token of the account. With no audiences, it is for the apiserver.
func (a *Account) NewToken(ctx context.Context, audiences ...string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
	if a.plane.Kind == Envtest { // where a trial may skip more than the usual hour
		request.Spec.ExpirationSeconds = new(int64(MaxSkipped.Seconds()))
	}
	token, err := a.plane.Clientset.CoreV1().ServiceAccounts(a.namespace).CreateToken(ctx, a.name, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return token.Status.Token, nil
}

func userOf(namespace, name string) string { return "system:serviceaccount:" + namespace + ":" + name }

// AwaitRoles returns once all roles and bindings that exist are in force.
func (p *Plane) AwaitRoles(ctx context.Context) error {
	t := p.Track()
	err := errors.Join(t.grant(ctx, "", "telltale-cluster-proof", nil), t.grant(ctx, metav1.NamespaceDefault, "telltale-proof", nil))
	return errors.Join(err, t.Remove(ctx, nil))
}

// grant gives rules to the default namespace's ServiceAccount of that name, in one namespace or in all, and returns once they are in force.
func (t *Tracker) grant(ctx context.Context, namespace, name string, rules []rbacv1.PolicyRule) error {
	// The authorizer works from a cache. This rule, which grants nothing real, shows when the role has reached it.
	proof := authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Group: "telltale.dev", Resource: name}
	rules = append([]rbacv1.PolicyRule{{Verbs: []string{proof.Verb}, APIGroups: []string{proof.Group}, Resources: []string{name}}}, rules...)
	meta, role := metav1.ObjectMeta{Namespace: namespace, Name: name}, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceDefault, Name: name}}
	objects := []client.Object{&rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}}
	if namespace != "" {
		role.Kind = "Role"
		objects = []client.Object{&rbacv1.Role{ObjectMeta: meta, Rules: rules}, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: role, Subjects: subjects}}
	}
	if err := errors.Join(t.Create(ctx, objects[0]), t.Create(ctx, objects[1])); err != nil {
		return err
	}
	return timing.Until(ctx, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: userOf(metav1.NamespaceDefault, name), ResourceAttributes: &proof}}
		if err := t.WithWatch.Create(ctx, review); err != nil || review.Status.Allowed {
			return err
		}
		return errors.New("its role is not in force yet")
	})
}
