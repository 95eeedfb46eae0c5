package toy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// steward is a controller with informers and a finalizer. For each Widget it needs the Secret login, and keeps a ConfigMap and,
// if there is a shop, an order.
type steward struct {
	flaws   []string
	widgets dynamic.ResourceInterface
	core    typed.CoreV1Interface
	token   string
}

func (s *steward) has(flaw string) bool { return slices.Contains(s.flaws, flaw) }

func runSteward(flaws []string) {
	must(os.Setenv("KUBE_FEATURE_WatchListClient", "false")) // so that it takes a list of any version, as older clients do
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	must(err)
	config.QPS = -1
	api, widgets := dynamic.NewForConfigOrDie(config), schema.GroupVersionResource{Group: "toy.example.com", Version: "v1", Resource: "widgets"}
	s := &steward{flaws: flaws, widgets: api.Resource(widgets).Namespace("default"), core: typed.NewForConfigOrDie(config)}
	informers, woken := dynamicinformer.NewFilteredDynamicSharedInformerFactory(api, 0, "default", nil), make(chan struct{}, 1)
	watched := []schema.GroupVersionResource{widgets, corev1.SchemeGroupVersion.WithResource("configmaps")}
	if s.has("lazy") {
		watched = watched[:1]
	}
	wake := watchAll(informers, woken, watched...)
	for range woken {
		for _, item := range informers.ForResource(widgets).Informer().GetStore().List() {
			err := s.reconcile(context.Background(), item.(*unstructured.Unstructured))
			if err != nil {
				time.Sleep(600 * time.Millisecond) // its back-off
				wake(nil)
			}
		}
	}
}

func (s *steward) reconcile(ctx context.Context, widget *unstructured.Unstructured) error {
	patch := func(part, content string, subresource ...string) error {
		field, value := "uid", string(widget.GetUID())
		if s.has("versioned") {
			field, value = "resourceVersion", widget.GetResourceVersion()
		}
		body := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/%s","value":%q},{"op":"add","path":%q,"value":%s}]`, field, value, part, content)
		_, err := s.widgets.Patch(ctx, widget.GetName(), types.JSONPatchType, body, metav1.PatchOptions{}, subresource...)
		return client.IgnoreNotFound(err)
	}
	var err error
	switch {
	case widget.GetDeletionTimestamp() != nil:
		err = s.remove(ctx, widget)
		if err == nil {
			return patch("/metadata/finalizers", "[]")
		}
	case len(widget.GetFinalizers()) == 0:
		return patch("/metadata/finalizers", `["example.com/steward"]`)
	default:
		if s.has("lists") { // a kind that it has an informer for too, and says nothing if that fails
			if _, err := s.core.ConfigMaps("default").List(ctx, metav1.ListOptions{LabelSelector: "shared"}); err != nil {
				return err
			}
		}
		err = s.ensure(ctx, widget)
		if err == nil && s.has("blabs") {
			return patch("/status", fmt.Sprintf(`{"ready":true,"using":%q}`, s.token), "status")
		}
		if err == nil {
			return patch("/status", `{"ready":true}`, "status")
		}
	}
	if s.has("vague") {
		err = errors.New("something has failed")
	}
	return errors.Join(err, patch("/status", fmt.Sprintf(`{"ready":false,"lastError":%q}`, err), "status"))
}

func (s *steward) ensure(ctx context.Context, widget *unstructured.Unstructured) error {
	_, err := s.core.Secrets("default").Get(ctx, "login", metav1.GetOptions{})
	if err != nil {
		return err
	}
	owner := *metav1.NewControllerRef(widget, widget.GroupVersionKind())
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: widget.GetName(), OwnerReferences: []metav1.OwnerReference{owner}}}
	_, err = s.core.ConfigMaps("default").Create(ctx, child, metav1.CreateOptions{})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	orders, err := s.orders(ctx)
	if err != nil || len(orders) > 0 {
		return err
	}
	err = s.call(ctx, http.MethodPost, "/orders", &struct{}{})
	if err != nil && s.has("blind") {
		return s.call(ctx, http.MethodPost, "/orders", &struct{}{})
	}
	return err
}

func (s *steward) remove(ctx context.Context, widget *unstructured.Unstructured) error {
	child, err := s.core.ConfigMaps("default").Get(ctx, widget.GetName(), metav1.GetOptions{})
	if err == nil && (metav1.IsControlledBy(child, widget) || s.has("by-name")) {
		err = s.core.ConfigMaps("default").Delete(ctx, child.Name, metav1.DeleteOptions{})
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	orders, err := s.orders(ctx)
	for _, id := range orders {
		err = errors.Join(err, s.call(ctx, http.MethodDelete, fmt.Sprint("/orders/", id), &struct{}{}))
	}
	return err
}

func (s *steward) orders(ctx context.Context) (ids []int, err error) {
	var login struct{ Token string }
	err = s.call(ctx, http.MethodPost, "/login", &login)
	if err == nil {
		s.token = login.Token
		err = s.call(ctx, http.MethodGet, "/orders", &ids)
	}
	return ids, err
}

func (s *steward) call(ctx context.Context, method, path string, reply any) error {
	shop, exists := os.LookupEnv("SERVICE_SHOP_URL")
	if !exists {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, method, shop+path, nil)
	must(err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(strings.ToLower(response.Status))
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
