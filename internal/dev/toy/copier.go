package toy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
// It also copies the spec's options, and the orders of the shop that the spec names.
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
	// latest has each Widget as it was last seen, and due those that are to be looked at again.
	latest, due := map[types.UID]*unstructured.Unstructured{}, make(chan types.UID)
	for {
		var widget *unstructured.Unstructured
		select {
		case uid := <-due:
			widget = latest[uid]
		case event, open := <-watcher.ResultChan():
			if !open {
				return
			}
			seen := event.Object.(*unstructured.Unstructured)
			_, hasFailed, _ := unstructured.NestedString(seen.Object, "status", "lastError")
			if event.Type == watch.Deleted {
				delete(latest, seen.GetUID())
			} else if last := latest[seen.GetUID()]; (last == nil || last.GetGeneration() != seen.GetGeneration()) && (!hasFailed || !c.has("gives-up")) {
				widget, latest[seen.GetUID()] = seen, seen
			}
		}
		if widget == nil {
			continue
		}
		if pause := c.pass(ctx, widget); pause > 0 {
			time.AfterFunc(pause, func() { due <- widget.GetUID() })
		}
	}
}

// pass reconciles a Widget and writes its status. It returns how soon that is to be done again, or zero.
func (c copier) pass(ctx context.Context, widget *unstructured.Unstructured) time.Duration {
	err := c.reconcile(ctx, widget)
	status := fmt.Sprintf(`{"ready":true,"lastError":null,"observedGeneration":%d}`, widget.GetGeneration())
	switch {
	case apierrors.IsNotFound(err) && c.has("mute"):
		return 0
	case err != nil && (!apierrors.IsForbidden(err) || !c.has("drops-errors")):
		status = fmt.Sprintf(`{"ready":false,"lastError":%q}`, err)
	}
	must(client.IgnoreNotFound(c.Status().Patch(ctx, widget, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))))
	_, polls, _ := unstructured.NestedString(widget.Object, "spec", "shopURL")
	switch {
	case polls && (err == nil || !c.has("gives-up")):
		return 2 * time.Minute
	case apierrors.IsForbidden(err) && !c.has("drops-errors"):
		return time.Second
	}
	return 0
}

// countOrders asks the shop at a URL.
func countOrders(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/orders", nil)
	must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", errors.New("listing the orders failed: " + response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(len(strings.FieldsFunc(string(body), func(r rune) bool { return r < '0' || r > '9' }))), err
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
		child.Labels, child.Data = labels, c.optionsOf(spec, child)
		child.Data["ports"], child.Data["size"] = fmt.Sprint(ports), fmt.Sprint(spec["size"])
		if url, polls := spec["shopURL"].(string); polls {
			orders, err := countOrders(ctx, url)
			child.Data["orders"] = orders
			return err
		}
		return nil
	})
	return err
}

// optionsOf returns the options of a spec as a ConfigMap has them. With the flaw "fixes-NAME", that option stays as it was first.
func (c copier) optionsOf(spec map[string]any, child *corev1.ConfigMap) map[string]string {
	data := map[string]string{}
	options, _ := spec["options"].(map[string]any)
	for name, value := range options {
		if !c.has("fixes-"+name) || child.UID == "" {
			data[name] = fmt.Sprint(value)
		}
	}
	for name, value := range child.Data {
		if c.has("fixes-" + name) {
			data[name] = value
		}
	}
	return data
}
