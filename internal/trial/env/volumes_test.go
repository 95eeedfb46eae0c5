package env

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAClaimOfAnEarlierTrialIsRemovedThoughItIsProtected(t *testing.T) {
	t.Parallel()
	c := newCluster(t, false)
	c.create("data-db-0", "kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	c.Expect(c.made["data-db-0"].GetFinalizers()).NotTo(BeEmpty())
	c.Expect(removeEarlierClaims(t.Context(), c.journal.plane)).To(Succeed())
	c.Expect(c.journal.plane.Clientset.CoreV1().PersistentVolumeClaims("default").List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
}
