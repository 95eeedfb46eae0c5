package env

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/binaries"
)

// cluster is a plane with a journal of what a test creates.
type cluster struct {
	*WithT
	t       *testing.T
	journal *journal
	made    map[string]*unstructured.Unstructured
}

func newCluster(t *testing.T, withControllers bool, resources ...string) cluster {
	g := NewWithT(t)
	options := plane.Options{Etcd: testbed.Stock(t, binaries.Etcd), Stock: true}
	options.APIServer.Args = []string{testbed.Stock(t, binaries.APIServer)}
	if withControllers {
		options.ControllerManager = testbed.Stock(t, binaries.ControllerManager)
	}
	p, err := plane.Start(t.Context(), options)
	g.Expect(err).NotTo(HaveOccurred())
	now, err := p.Clientset.CoreV1().Namespaces().List(t.Context(), metav1.ListOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	c := cluster{g, t, newJournal(p, now.ResourceVersion), map[string]*unstructured.Unstructured{}}
	t.Cleanup(func() {
		_ = c.journal.close(t.Context(), p.Track(), func(Object) bool { return true }) // the context has ended, and the plane goes too
		g.Expect(p.Stop()).To(Succeed())
	})
	for _, resource := range resources {
		g.Expect(c.journal.follow(t.Context(), resource)).To(Succeed())
	}
	return c
}

// create makes an object, a ConfigMap in default unless fields say otherwise. An owner that ends in ! blocks its deletion.
func (c cluster) create(name, fields string, owners ...string) {
	o := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	c.Expect(yaml.Unmarshal([]byte("{"+fields+"}"), &o.Object)).To(Succeed())
	o.SetName(name)
	if o.GetNamespace() == "" {
		o.SetNamespace("default")
	}
	for _, name := range owners {
		name, blocks := strings.CutSuffix(name, "!")
		owner := c.made[name]
		o.SetOwnerReferences(append(o.GetOwnerReferences(),
			metav1.OwnerReference{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: name, UID: owner.GetUID(), BlockOwnerDeletion: &blocks}))
	}
	c.Expect(c.journal.plane.Client.Create(c.t.Context(), o)).To(Succeed())
	c.made[name] = o
}

// left lists what is left of the objects, with the number of its owners, and says which are being deleted.
func (c cluster) left() (all []string) {
	present := c.journal.present()
	for name, made := range c.made {
		if o := present[made.GetUID()]; o != nil {
			all = append(all, fmt.Sprint(name, " ", len(o.GetOwnerReferences()), map[bool]string{true: " ending"}[o.GetDeletionTimestamp() != nil]))
		}
	}
	slices.Sort(all)
	return all
}

func TestTheStandInCollectsWhatKubernetesDoes(t *testing.T) {
	const role, held = "apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole", "metadata: {finalizers: [example.com/keep]}"
	for name, real := range map[string]bool{"kube-controller-manager": true, "stand-in": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, real, "configmaps", "clusterroles.rbac.authorization.k8s.io", "namespaces", "persistentvolumeclaims")
			for _, owner := range []string{"owner", "stays", "foreground", "blocked", "orphaning"} {
				c.create(owner, "")
			}
			c.create("child", "", "owner")
			c.create("grandchild", "", "child")
			c.create("held-child", held, "owner")
			c.create("child-of-held", "", "held-child")
			c.create("shared", "", "owner", "stays")
			c.create("cluster-child", role, "owner")
			c.create("cluster-owner", role)
			c.create("child-of-cluster", "", "cluster-owner")
			c.create("cluster-child-of-cluster", role, "cluster-owner")
			c.create("claim", "kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}", "owner")
			c.create("elsewhere", "metadata: {namespace: kube-system}", "stays")
			c.create("wrong-uid", "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: stays, uid: other}]}")
			c.create("unknown-kind", "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Nothing, name: a, uid: a}]}")
			c.create("secret-owner", "kind: Secret")
			c.create("child-of-unfollowed", "", "secret-owner")
			c.create("awaited", "", "foreground!")
			c.create("held-not-blocking", held, "foreground")
			c.create("held-blocking", held, "blocked!")
			c.create("orphan", "", "orphaning")
			c.create("space", "kind: Namespace")
			c.create("inhabitant", "metadata: {namespace: space}")
			for name, policy := range map[string]client.PropagationPolicy{
				"owner": "Background", "cluster-owner": "Background", "space": "Background", "foreground": "Foreground", "blocked": "Foreground", "orphaning": "Orphan",
			} {
				c.Expect(c.journal.plane.Client.Delete(t.Context(), c.made[name].DeepCopy(), policy)).To(Succeed())
			}
			delete(c.made, "secret-owner")

			standIn := newCollector(c.journal, &Objects{})
			left := func() []string {
				if !real {
					c.Expect(standIn.work(t.Context())).To(Succeed())
				}
				return c.left()
			}
			want := []string{
				"blocked 0 ending", "child-of-held 1", "child-of-unfollowed 1", "cluster-child 1", "held-blocking 1 ending", "held-child 1 ending",
				"held-not-blocking 1 ending", "orphan 0", "shared 1", "stays 0", "unknown-kind 1",
			}
			c.Eventually(left, testbed.Patience).Should(Equal(want))
			c.Consistently(left, 2*time.Second).Should(Equal(want))
		})
	}
}

func TestKubernetesOwnWorkIsToldFromTheSubjects(t *testing.T) {
	t.Parallel()
	c := newCluster(t, true, "deployments.apps", "replicasets.apps", "pods")
	c.create("web", `apiVersion: apps/v1, kind: Deployment, metadata: {annotations: {mine: kept}}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}`)
	c.Eventually(func(g Gomega) {
		theirs := map[string]bool{}
		for _, o := range c.journal.present() {
			mine := o.DeepCopy()
			theirs[o.GetKind()] = dropKubernetesWork(mine)
			if o.GetKind() == "Deployment" {
				g.Expect(o.GetAnnotations()).To(HaveLen(2))
				g.Expect(mine.GetAnnotations()).To(Equal(map[string]string{"mine": "kept"}))
				g.Expect(fmt.Sprint(o.Object["status"])).To(ContainSubstring("Progressing"))
				g.Expect(fmt.Sprint(mine.Object["status"])).NotTo(MatchRegexp("Progressing|replicas"))
				g.Expect(mine.Object["spec"]).To(Equal(o.Object["spec"]))
			}
		}
		g.Expect(theirs).To(Equal(map[string]bool{"Deployment": false, "ReplicaSet": true, "Pod": true}))
	}, testbed.Patience).Should(Succeed())
}
