package toy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// copier keeps a ConfigMap with each Widget's labels, ports and size, and a Secret with a password. It refuses to make a Widget smaller.
type copier struct {
	client.Client
	flaws []string
}

func (c copier) has(flaw string) bool { return slices.Contains(c.flaws, flaw) }

func runCopier(flaws []string) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	must(err)
	config.QPS = -1
	api, err := client.NewWithWatch(config, client.Options{})
	must(err)
	ctx, c, widgets := context.Background(), copier{api, flaws}, &unstructured.UnstructuredList{}
	widgets.SetGroupVersionKind(schema.GroupVersionKind{Group: "toy.example.com", Version: "v1", Kind: "WidgetList"})
	watcher, err := api.Watch(ctx, widgets)
	must(err)
	handled := map[types.UID]int64{}
	for event := range watcher.ResultChan() {
		widget := event.Object.(*unstructured.Unstructured)
		_, hasFailed, _ := unstructured.NestedString(widget.Object, "status", "lastError")
		if event.Type == watch.Deleted || handled[widget.GetUID()] == widget.GetGeneration() || hasFailed && c.has("gives-up") {
			continue
		}
		handled[widget.GetUID()] = widget.GetGeneration()
		status := fmt.Sprintf(`{"ready":true,"lastError":null,"observedGeneration":%d}`, widget.GetGeneration())
		if err := c.reconcile(ctx, widget); err != nil && client.IgnoreNotFound(err) == nil && c.has("mute") {
			continue
		} else if err != nil {
			status = fmt.Sprintf(`{"ready":false,"lastError":%q}`, err)
		}
		must(client.IgnoreNotFound(api.Status().Patch(ctx, widget, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))))
	}
}

func (c copier) reconcile(ctx context.Context, widget *unstructured.Unstructured) error {
	spec, _ := widget.Object["spec"].(map[string]any)
	if err := c.Get(ctx, client.ObjectKey{Namespace: "default", Name: fmt.Sprint(spec["secretName"])}, &corev1.Secret{}); err != nil {
		return err
	}
	owned := metav1.ObjectMeta{Namespace: "default", Name: widget.GetName(), OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(widget, widget.GroupVersionKind())}}
	password := &corev1.Secret{ObjectMeta: owned, StringData: map[string]string{"password": fmt.Sprint("made-by-process-", os.Getpid(), "-for-", widget.GetUID())}}
	if err := c.Create(ctx, password); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	child := &corev1.ConfigMap{ObjectMeta: owned}
	_, err := controllerutil.CreateOrUpdate(ctx, c, child, func() error {
		if fmt.Sprint(spec["size"]) < child.Data["size"] {
			if c.has("wipes") {
				must(c.Delete(ctx, password))
			}
			return errors.New("spec.size cannot be lowered")
		}
		labels, _, _ := unstructured.NestedStringMap(spec, "labels")
		if c.has("keeps-labels") && labels == nil {
			labels = child.Labels
		}
		ports, isSet := spec["ports"].([]any)
		if isSet && c.has("first-port") {
			fmt.Println("serving on", ports[0])
		}
		child.Labels, child.Data = labels, map[string]string{"ports": fmt.Sprint(ports), "size": fmt.Sprint(spec["size"])}
		return nil
	})
	return err
}
