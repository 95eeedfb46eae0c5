package apiproxy_test

import (
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/telltale/telltale/harness"
	"github.com/telltale/telltale/harness/apiproxy"
)

func Example() {
	ctx := context.Background()
	env, err := harness.Start(ctx, harness.Options{})
	if err != nil {
		panic(err)
	}
	defer func() { _ = env.Stop() }()
	proxy, err := apiproxy.Start(env.RESTConfig())
	if err != nil {
		panic(err)
	}
	defer proxy.Close()

	// Your controller would get this config.
	configMaps := kubernetes.NewForConfigOrDie(proxy.RESTConfig()).CoreV1().ConfigMaps("default")
	fault, err := proxy.Inject(apiproxy.Fault{
		Route:  apiproxy.Route{Verb: "create", Resource: "configmaps"},
		Effect: apiproxy.Refuse(http.StatusForbidden),
	})
	if err != nil {
		panic(err)
	}
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}
	_, err = configMaps.Create(ctx, settings, metav1.CreateOptions{})
	fmt.Println(apierrors.IsForbidden(err), fault.Fired())

	fault.Lift()
	_, err = configMaps.Create(ctx, settings, metav1.CreateOptions{})
	fmt.Println(err, proxy.Calls())
	// Output:
	// true 1
	// <nil> [create configmaps default -> 403 create configmaps default -> 201]
}
