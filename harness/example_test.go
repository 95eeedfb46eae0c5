package harness_test

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"

	"github.com/telltale/telltale/harness"
)

// A real apiserver refuses watches for as long as a resource's cache is held.
func ExampleEnv_HoldCache() {
	ctx := context.Background()
	env, err := harness.Start(ctx, harness.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = env.Stop() }()

	release, err := env.HoldCache(ctx, schema.GroupResource{Resource: "podtemplates"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer release()

	core := kubernetes.NewForConfigOrDie(env.RESTConfig()).CoreV1()
	_, err = core.RESTClient().Get().Resource("podtemplates").Param("watch", "true").MaxRetries(0).Watch(ctx)
	fmt.Printf("%.27s\n", err)
	// Output: storage is (re)initializing
}
