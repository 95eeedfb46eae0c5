package plane

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/internal/dev/testbed"
)

// startForRoles returns a new plane's RBAC objects without what differs from write to write, and their UIDs. It then
// adds a role, which no later plane may have.
func startForRoles(t *testing.T, o Options) (objects []unstructured.Unstructured, uids []types.UID) {
	g := NewWithT(t)
	p, err := Start(t.Context(), o)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { g.Expect(p.Stop()).To(Succeed()) }()
	for _, resource := range []string{"clusterroles", "clusterrolebindings", "roles", "rolebindings"} {
		list, err := p.Dynamic.Resource(rbacv1.SchemeGroupVersion.WithResource(resource)).List(t.Context(), metav1.ListOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(list.Items).NotTo(BeEmpty())
		for _, object := range list.Items {
			uids = append(uids, object.GetUID())
			for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "managedFields"} {
				unstructured.RemoveNestedField(object.Object, "metadata", field)
			}
			objects = append(objects, object)
		}
	}
	g.Expect(p.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "of-one-test"}})).To(Succeed())
	return objects, uids
}

func TestSavedRolesGiveThePlaneThatAFirstStartDoes(t *testing.T) {
	g := NewWithT(t)
	o, _ := stock(t)
	o.Stock = true
	t.Setenv("TELLTALE_CACHE", t.TempDir())
	first, firstUIDs := startForRoles(t, o)

	objects, uids := startForRoles(t, o)
	g.Expect(objects).To(Equal(first))
	g.Expect(uids).To(Equal(firstUIDs), "the saved roles are used")

	o.NoProxy = true
	objects, uids = startForRoles(t, o)
	g.Expect(objects).To(Equal(first))
	g.Expect(uids).To(Equal(firstUIDs), "also where no proxy holds the apiserver back")

	file := rolesOf(o)
	data, err := os.ReadFile(string(file))
	g.Expect(err).NotTo(HaveOccurred())
	data[len(data)/2]++
	g.Expect(os.WriteFile(string(file), data, 0)).To(Succeed())
	objects, uids = startForRoles(t, o)
	g.Expect(objects).To(Equal(first))
	g.Expect(uids).NotTo(ContainElement(BeElementOf(firstUIDs)), "a damaged file is not used")
	g.Expect(file.load()).To(HaveLen(len(first)), "and is replaced")
}

func TestRolesAreSavedOnlyForAStockProgramWithNoFlags(t *testing.T) {
	g := NewWithT(t)
	o, _ := stock(t)
	g.Expect(rolesOf(o)).To(BeEmpty())
	o.Stock = true
	g.Expect(rolesOf(o)).NotTo(BeEmpty())

	flagged, other, script := o, o, o
	flagged.Flags = []string{"--feature-gates=AllAlpha=true"}
	other.APIServer.Args = []string{o.Etcd}
	script.APIServer.Args = []string{testbed.Script(t, filepath.Join(t.TempDir(), "wrapper"), "exit 1")}
	g.Expect([]savedRoles{rolesOf(flagged), rolesOf(script)}).To(HaveEach(BeEmpty()))
	g.Expect(rolesOf(other)).NotTo(Equal(rolesOf(o)))
}
