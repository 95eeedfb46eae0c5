package apiproxy_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/telltale/telltale/harness/apiproxy"
)

func (s scene) conflictOnce() *apiproxy.Injection {
	return s.inject(apiproxy.Fault{Times: 1, Effect: apiproxy.Conflict(s.env.RESTConfig())})
}

func (s scene) lastCall() apiproxy.Call { return s.proxy.Calls()[len(s.proxy.Calls())-1] }

func (s scene) patch(name string, kind types.PatchType, body string, dryRun ...string) error {
	_, err := s.via.CoreV1().ConfigMaps("default").Patch(s.t.Context(), name, kind, []byte(body), metav1.PatchOptions{FieldManager: "test", DryRun: dryRun})
	return err
}

func (s scene) get(name string) *corev1.ConfigMap {
	object, err := s.direct.CoreV1().ConfigMaps("default").Get(s.t.Context(), name, metav1.GetOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	return object
}

func losesToACompetingWrite(s scene) {
	ctx, via := s.t.Context(), s.via.CoreV1().ConfigMaps("default")
	patching := func(kind types.PatchType, format string) func(*corev1.ConfigMap) error {
		return func(o *corev1.ConfigMap) error { return s.patch(o.Name, kind, fmt.Sprintf(format, o.ResourceVersion)) }
	}
	s.Expect(s.create(s.direct, "raced")).To(Succeed())
	for _, c := range []struct {
		status int
		write  func(*corev1.ConfigMap) error
	}{
		{http.StatusConflict, func(o *corev1.ConfigMap) error { _, err := via.Update(ctx, o, metav1.UpdateOptions{}); return err }},
		{http.StatusConflict, patching(types.MergePatchType, `{"metadata":{"resourceVersion":%q}}`)},
		{http.StatusConflict, patching(types.ApplyYAMLPatchType, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: raced, resourceVersion: %q}")},
		{http.StatusUnprocessableEntity, patching(types.JSONPatchType, `[{"op":"test","path":"/metadata/resourceVersion","value":%q}]`)},
		{http.StatusConflict, func(o *corev1.ConfigMap) error {
			return via.Delete(ctx, o.Name, *metav1.NewRVDeletionPrecondition(o.ResourceVersion))
		}},
	} {
		before := s.get("raced")
		events, fault := s.watchFrom(s.direct, before.ResourceVersion), s.conflictOnce()
		err := c.write(before)
		s.Expect(s.lastCall()).To(And(HaveField("Status", c.status), HaveField("Injected", true), HaveField("Conditional", true)))
		s.Expect(err).To(MatchError(s.lastCall().Refusal))
		s.Expect(fault.Fired()).To(Equal(1))

		after := s.get("raced")
		s.Eventually(events).Should(Receive(And(HaveField("Type", watch.Modified), HaveField("Object.ResourceVersion", after.ResourceVersion))))
		before.ResourceVersion, before.ManagedFields = after.ResourceVersion, after.ManagedFields
		s.Expect(after).To(Equal(before), "nothing else has changed")
		s.Expect(c.write(after)).To(Succeed())
	}

	labels := map[string]string{"app": "raced"}
	deployment, err := s.direct.AppsV1().Deployments("default").Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "raced"},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "c"}}},
		}},
	}, metav1.CreateOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	s.conflictOnce()
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Name: "raced", ResourceVersion: deployment.ResourceVersion}}
	_, err = s.via.AppsV1().Deployments("default").UpdateScale(ctx, "raced", scale, metav1.UpdateOptions{})
	s.Expect(err).To(MatchError(apierrors.IsConflict, "a 409"))
	s.Expect(s.direct.AppsV1().Deployments("default").Get(ctx, "raced", metav1.GetOptions{})).To(HaveField("Generation", int64(1)))
}

func sparesWritesThatCannotLose(s scene) {
	fault := s.conflictOnce()
	s.Expect(s.create(s.via, "unraced")).To(Succeed())
	old := s.get("unraced")
	atOld := fmt.Sprintf(`{"metadata":{"resourceVersion":%q}}`, old.ResourceVersion)
	s.Expect(s.patch("unraced", types.MergePatchType, atOld, metav1.DryRunAll)).To(Succeed())
	s.Expect(s.patch("unraced", types.MergePatchType, `{"data":{"a":"b"}}`)).To(Succeed())
	s.Expect(s.lastCall().Conditional).To(BeFalse())
	s.Expect(s.patch("unraced", types.JSONPatchType, fmt.Sprintf(`[{"op":"test","path":"/metadata/uid","value":%q}]`, old.UID))).To(Succeed())
	s.Expect(s.lastCall().Conditional).To(BeTrue())
	s.Expect(s.patch("unraced", types.MergePatchType, atOld)).To(MatchError(apierrors.IsConflict, "a 409 with no fault"))
	s.Expect(s.via.CoreV1().ConfigMaps("default").Delete(s.t.Context(), "unraced", metav1.DeleteOptions{})).To(Succeed())
	s.Expect(fault.Fired()).To(BeZero())
	s.Expect(s.proxy.Calls()).To(HaveEach(HaveField("Injected", false)))
	fault.Lift()

	reader, _ := s.userWith("reader", "get")
	fault = s.inject(apiproxy.Fault{Effect: apiproxy.Conflict(reader)})
	s.Expect(s.create(s.direct, "unraced")).To(Succeed())
	s.Expect(s.via.CoreV1().ConfigMaps("default").Update(s.t.Context(), s.get("unraced"), metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	s.Expect(s.lastCall().Injected).To(BeFalse(), "the competing write was refused")
	s.Expect(fault.Fired()).To(BeZero())
}

func sparesADryRun(s scene) {
	s.Expect(s.create(s.direct, "dry")).To(Succeed())
	once := s.inject(apiproxy.Fault{Times: 1, Effect: apiproxy.DropReply()})
	s.Expect(s.patch("dry", types.MergePatchType, `{"data":{"a":"b"}}`, metav1.DryRunAll)).To(Succeed())
	s.Expect(s.via.CoreV1().ConfigMaps("default").Delete(s.t.Context(), "dry", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})).To(Succeed())
	s.Expect(s.proxy.Calls()).To(HaveEach(HaveField("DryRun", true)))
	s.Expect(once.Fired()).To(BeZero())
	s.Expect(s.patch("dry", types.MergePatchType, `{"data":{"a":"b"}}`)).NotTo(Succeed())
	s.Expect(once.Fired()).To(Equal(1))

	s.inject(apiproxy.Fault{Effect: apiproxy.Refuse(http.StatusForbidden)})
	s.Expect(s.patch("dry", types.MergePatchType, `{}`, metav1.DryRunAll)).To(MatchError(apierrors.IsForbidden, "a 403"))
}

func recordsReads(s scene) {
	invalid := s.create(s.via, "not a name")
	s.Expect(invalid).To(MatchError(s.lastCall().Invalid))
	ctx, via := s.t.Context(), s.via.CoreV1().ConfigMaps("default")
	large := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "large", Labels: map[string]string{"a": "1", "b": "2"}}}
	large.Data = map[string]string{"text": strings.Repeat("a list of this size is compressed ", 8<<10)}
	s.Expect(s.direct.CoreV1().ConfigMaps("default").Create(ctx, large, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	defer func() { s.Expect(via.Delete(ctx, "large", metav1.DeleteOptions{})).To(Succeed()) }()

	options := metav1.ListOptions{LabelSelector: "b=2, a=1", FieldSelector: "metadata.namespace=default"}
	s.Expect(via.List(ctx, options)).Error().NotTo(HaveOccurred())
	list, err := via.List(ctx, options)
	s.Expect(err).NotTo(HaveOccurred())
	s.list(s.via, "")
	s.list(s.via, "0")
	options.ResourceVersion = list.ResourceVersion
	w, err := via.Watch(ctx, options)
	s.Expect(err).NotTo(HaveOccurred())
	w.Stop()
	read := func(selector string, informer bool) OmegaMatcher {
		return And(HaveField("Selector", selector), HaveField("Informer", informer))
	}
	const selector = "labels a=1,b=2; fields metadata.namespace=default"
	s.Expect(s.proxy.Calls()[1:]).To(HaveExactElements(read(selector, false), read(selector, true), read("", false), read("", true), read(selector, true)))
}
