package infraerrors

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/plane/history"
	"github.com/telltale/telltale/internal/record/evidence"
)

// shoot is one Infrastructure with all that it needs: a namespace, a Cluster, a Secret and a cloud of its own.
// A requirement breaks the cloud or changes the fields, and then calls begin.
type shoot struct {
	*conformance.Scene
	// name is that of the namespace, the Cluster and the Infrastructure. It ends up in URLs and errors, where a subject
	// may match words, so it says nothing about the scenario.
	name   string
	pool   string
	secret map[string]string
	// label tells the shoots of one requirement apart in its failures.
	label string

	cloud   *openstack.Server
	project *openstack.Project
	user    *openstack.User
	// password is the one that the cloud accepts; made is every secret value that has been made up for this shoot.
	password string
	made     []string

	history *history.History
	nudged  time.Time
}

func newShoot(s *conformance.Scene) *shoot { return newShootOn(s, openstack.Options{}) }

func newShootOn(s *conformance.Scene, options openstack.Options) *shoot {
	cloud, err := openstack.Start(options)
	s.Must(err, "preparing the cloud")
	s.Defer(func(context.Context) error { cloud.Close(); return nil })

	sh := &shoot{Scene: s, name: s.Name("shoot"), pool: "public", cloud: cloud, project: cloud.AddProject("garden")}
	s.Collect(sh.evidence)
	cloud.AddExternalNetwork(sh.pool)
	sh.password = sh.newSecret()
	sh.user = sh.project.AddUser("gardener", sh.password)
	sh.usePassword(sh.password)
	return sh
}

func (sh *shoot) named(label string) *shoot {
	sh.label = label
	return sh
}

func (sh *shoot) newSecret() string {
	value := rand.Text()
	sh.Secrets.Add(value)
	sh.made = append(sh.made, value)
	return value
}

func (sh *shoot) use(credentials map[string]string) {
	sh.secret = map[string]string{"authURL": sh.cloud.AuthURL(), "domainName": openstack.Domain, "tenantName": sh.project.Name()}
	if ca := sh.cloud.CACert(); ca != nil {
		sh.secret["caCert"] = string(ca)
	}
	maps.Copy(sh.secret, credentials)
}

func (sh *shoot) usePassword(password string) {
	sh.use(map[string]string{"username": sh.user.Name(), "password": password})
}

func (sh *shoot) useApplicationCredential() *openstack.ApplicationCredential {
	secret := sh.newSecret()
	credential := sh.user.AddApplicationCredential("shoot", secret)
	sh.use(map[string]string{"applicationCredentialID": credential.ID(), "applicationCredentialSecret": secret})
	return credential
}

func (sh *shoot) useWrongPassword() {
	sh.usePassword(sh.newSecret())
	sh.Logf("the Secret holds a wrong password")
}

func (sh *shoot) useWrongApplicationCredential() {
	sh.useApplicationCredential()
	sh.secret["applicationCredentialSecret"] = sh.newSecret()
	sh.Logf("the Secret holds a wrong application credential secret")
}

// revokePassword changes the password in Keystone, and not in the Secret.
func (sh *shoot) revokePassword() {
	sh.password = sh.newSecret()
	sh.user.SetPassword(sh.password)
	sh.Logf("the password is changed in Keystone, and not in the Secret")
}

// inject scripts a fault, which ends with the shoot's cloud.
func (sh *shoot) inject(what string, fault openstack.Fault) {
	_, err := sh.cloud.Inject(fault)
	sh.Must(err, "preparing the cloud")
	sh.Logf("%s", what)
}

// begin creates the objects.
func (sh *shoot) begin() *shoot {
	sh.Create(sh.namespace(), sh.cluster(sh.secret["authURL"]), sh.secretObject())
	sh.submit()
	return sh
}

func (sh *shoot) submit() {
	infra := sh.infrastructure()
	sh.history = sh.History(infra)
	sh.Create(infra)
	sh.nudged = time.Now()
}

// touched reports whether the subject has written to the Infrastructure. Gardener's controllers drop an event that
// comes before their cache has the Cluster, so until then the request is renewed now and again, as Gardener renews it.
func (sh *shoot) touched() bool {
	infra := sh.history.Latest().Object
	if infra.GetUID() == "" {
		return false
	}
	if infra.Object["status"] != nil || len(infra.GetFinalizers()) > 0 || infra.GetAnnotations()[operationAnnotation] == "" {
		return true
	}
	if time.Since(sh.nudged) > sh.Timing.Quiet() {
		sh.annotate(timestampAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
		sh.nudged = time.Now()
	}
	return false
}

func (sh *shoot) annotate(key, value string) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value))
	sh.Must(client.IgnoreNotFound(sh.Client.Patch(sh.Ctx, sh.infrastructure(), patch)), "annotating the Infrastructure")
}

// reconcile asks for another attempt, which a subject need not make by itself: it does not have to watch the Secret.
func (sh *shoot) reconcile() { sh.annotate(operationAnnotation, "reconcile") }

// repairSecret puts the password that the cloud accepts into the Secret, and asks for another attempt.
func (sh *shoot) repairSecret() {
	sh.usePassword(sh.password)
	secret := &corev1.Secret{}
	sh.Must(sh.Client.Get(sh.Ctx, client.ObjectKey{Namespace: sh.name, Name: secretName}, secret), "reading the Secret")
	before := secret.DeepCopy()
	secret.Data, secret.StringData = nil, maps.Clone(sh.secret)
	sh.Must(sh.Client.Patch(sh.Ctx, secret, client.MergeFrom(before)), "repairing the Secret")
	sh.Logf("the Secret is repaired")
	sh.reconcile()
}

func (sh *shoot) delete() {
	sh.Must(sh.Client.Delete(sh.Ctx, sh.infrastructure()), "deleting the Infrastructure")
}

func (sh *shoot) evidence() (entries []evidence.Entry) {
	for _, secret := range sh.cloud.Secrets() {
		sh.Secrets.Add(secret) // the tokens among them are new
	}
	for _, call := range sh.cloud.Calls() {
		entries = append(entries, evidence.Entry{
			Time: call.Time, Lane: evidence.Cloud, Summary: call.String() + sh.suffix(), Raw: evidence.Raw(call),
			Routine: call.Route.Method == http.MethodGet && !failed(call),
		})
	}
	return entries
}

func (sh *shoot) suffix() string {
	if sh.label == "" {
		return ""
	}
	return " (" + sh.label + ")"
}
