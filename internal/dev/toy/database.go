package toy

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// database is a controller for one Widget. It makes a Secret with a password and a StatefulSet, and is ready while that has a Ready pod.
//
// With the flaw "stays-ready" it looks at the pod only until it is ready, with "replaces-twice" it deletes the first successor of the
// pod, and with "new-password" each process writes a password of its own.
type database struct {
	flaws    []string
	clients  kubernetes.Interface
	widgets  dynamic.ResourceInterface
	password string
	// pods are the incarnations of the pod that it has seen.
	pods []types.UID
}

func runDatabase(flaws []string) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	must(err)
	config.QPS = -1
	api, widgets := dynamic.NewForConfigOrDie(config), schema.GroupVersionResource{Group: "toy.example.com", Version: "v1", Resource: "widgets"}
	d := &database{flaws: flaws, clients: kubernetes.NewForConfigOrDie(config), widgets: api.Resource(widgets).Namespace("default"), password: rand.Text()}
	informers, woken := dynamicinformer.NewFilteredDynamicSharedInformerFactory(api, 0, "default", nil), make(chan struct{}, 1)
	wake := watchAll(informers, woken, widgets, corev1.SchemeGroupVersion.WithResource("pods"))
	for range woken {
		for _, item := range informers.ForResource(widgets).Informer().GetStore().List() {
			if err := d.reconcile(context.Background(), item.(*unstructured.Unstructured)); err != nil {
				time.Sleep(600 * time.Millisecond) // its back-off
				wake(nil)
			}
		}
	}
}

func (d *database) reconcile(ctx context.Context, widget *unstructured.Unstructured) error {
	labels := map[string]string{"app": "db"}
	meta := metav1.ObjectMeta{Name: "db", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(widget, widget.GroupVersionKind())}}
	secrets, secret := d.clients.CoreV1().Secrets("default"), &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"password": d.password}}
	_, err := secrets.Create(ctx, secret, metav1.CreateOptions{})
	if err != nil && slices.Contains(d.flaws, "new-password") {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{})
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	_, err = d.clients.AppsV1().StatefulSets("default").Create(ctx, &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "db"}}}},
	}}, metav1.CreateOptions{})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	ready, err := d.podIsReady(ctx)
	wasReady, _, _ := unstructured.NestedBool(widget.Object, "status", "ready")
	if err != nil || ready == wasReady || wasReady && slices.Contains(d.flaws, "stays-ready") {
		return err
	}
	_, err = d.widgets.Patch(ctx, widget.GetName(), types.MergePatchType, fmt.Appendf(nil, `{"status":{"ready":%t}}`, ready), metav1.PatchOptions{}, "status")
	return client.IgnoreNotFound(err)
}

func (d *database) podIsReady(ctx context.Context) (bool, error) {
	pods := d.clients.CoreV1().Pods("default")
	pod, err := pods.Get(ctx, "db-0", metav1.GetOptions{})
	if err != nil {
		return false, client.IgnoreNotFound(err)
	}
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
	if ready && !slices.Contains(d.pods, pod.UID) {
		d.pods = append(d.pods, pod.UID)
		if len(d.pods) == 2 && slices.Contains(d.flaws, "replaces-twice") {
			return false, pods.Delete(ctx, pod.Name, metav1.DeleteOptions{})
		}
	}
	return ready, nil
}

// watchAll starts informers that send to woken at each change, and returns a function that does the same.
func watchAll(informers dynamicinformer.DynamicSharedInformerFactory, woken chan<- struct{}, resources ...schema.GroupVersionResource) (wake func(any)) {
	wake = func(any) {
		select {
		case woken <- struct{}{}:
		default:
		}
	}
	for _, resource := range resources {
		_, err := informers.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, now any) { wake(now) }})
		must(err)
	}
	informers.Start(nil)
	return wake
}
