package nodes

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestWhatKeepsAPodOffANode(t *testing.T) {
	const tainted, cordoned = "spec: {taints: [{key: db, effect: NoSchedule}]}", "spec: {unschedulable: true}"
	const onB = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [b]}]}]}}}"
	for _, c := range []struct{ pod, node, want string }{
		{"", tainted, "untolerated taint"},
		{"tolerations: [{key: db, operator: Exists}]", tainted, "^$"},
		{"", "spec: {taints: [{key: db, effect: PreferNoSchedule}]}", "^$"},
		{"", cordoned, "unschedulable"},
		{"tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]", cordoned, "^$"},
		{"nodeSelector: {disk: ssd}", "", "affinity/selector"},
		{"nodeSelector: {disk: ssd}", "metadata: {labels: {disk: ssd}}", "^$"},
		{onB, "metadata: {name: a}", "affinity/selector"},
		{onB, "metadata: {name: b}", "^$"},
	} {
		g, pod, node := NewWithT(t), &corev1.Pod{}, &corev1.Node{}
		g.Expect(yaml.UnmarshalStrict([]byte(c.pod), &pod.Spec)).To(Succeed())
		g.Expect(yaml.UnmarshalStrict([]byte(c.node), node)).To(Succeed())
		g.Expect(obstacle(pod, node)).To(MatchRegexp(c.want), "%+v", c)
	}
}

func TestAnAddressDependsOnlyOnTheName(t *testing.T) {
	g, address := NewWithT(t), Documentation.Address("default/db-0")
	g.Expect(address).To(MatchRegexp(`^(192\.0\.2|198\.51\.100|203\.0\.113)\.\d+$`))
	g.Expect(Reserved.Address("default/db-0")).To(HavePrefix("240."))
	g.Expect(Documentation.Address("default/db-0")).To(Equal(address))
	g.Expect(Documentation.Address("default/db-1")).NotTo(Equal(address))
	g.Expect(Range(0).Address("default/db-0")).To(BeEmpty())
}
