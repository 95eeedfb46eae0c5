package toy

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/telltale/telltale/internal/plane/servingcert"
)

// podClients uses the in-cluster configuration wherever it is offered.
func podClients() *kubernetes.Clientset {
	config, err := rest.InClusterConfig()
	if os.Getenv("KUBERNETES_SERVICE_HOST") == "" {
		config, err = clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	}
	must(err)
	return kubernetes.NewForConfigOrDie(config)
}

// runPod prints what it was given, and runs the toy once it is the leader. Its Lease lasts an hour, too long to wait for.
func runPod(args []string) {
	content, err := os.ReadFile(args[0])
	must(err)
	fmt.Println("given:", string(content), args[1:], "in a cluster:", os.Getenv("KUBERNETES_SERVICE_HOST") != "")
	leaderelection.RunOrDie(context.Background(), leaderelection.LeaderElectionConfig{
		LeaseDuration: time.Hour, RenewDeadline: time.Minute, RetryPeriod: 2 * time.Second,
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: os.Getenv("NAMESPACE"), Name: "leader"}, Client: podClients().CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: fmt.Sprint(os.Getpid())},
		},
		Callbacks: leaderelection.LeaderCallbacks{OnStartedLeading: lead, OnStoppedLeading: func() {}},
	})
}

// lead runs the toy again whenever its watch ends. The apiserver ends it a second after the hook has changed the CRD.
func lead(ctx context.Context) {
	for ctx.Err() == nil {
		runToy(nil)
	}
}

// runHook puts a certificate into its Secret and its CRD, and converts Widgets once that has arrived in dir.
func runHook(dir string) {
	ctx, clients := context.Background(), podClients()
	cert, err := servingcert.New("hook.toys.svc")
	must(err)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "certificate"}, Data: map[string][]byte{"tls.crt": cert.Cert, "tls.key": cert.Key}}
	ca, _ := json.Marshal(cert.CA)
	for arrived := []byte(nil); string(arrived) != string(cert.Cert); time.Sleep(600 * time.Millisecond) {
		_, _ = clients.CoreV1().Secrets("toys").Update(ctx, secret, metav1.UpdateOptions{})
		arrived, _ = os.ReadFile(filepath.Join(dir, "tls.crt"))
	}
	must(clients.RESTClient().Patch(types.MergePatchType).AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.toy.example.com").
		Body(fmt.Appendf(nil, `{"spec":{"conversion":{"webhook":{"clientConfig":{"caBundle":%s}}}}}`, ca)).Do(ctx).Error())
	must(http.ListenAndServeTLS("127.0.0.1:11443", filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"), http.HandlerFunc(convert)))
}

func convert(w http.ResponseWriter, r *http.Request) {
	var review apiextensionsv1.ConversionReview
	must(json.NewDecoder(r.Body).Decode(&review))
	review.Response = &apiextensionsv1.ConversionResponse{UID: review.Request.UID, Result: metav1.Status{Status: metav1.StatusSuccess}}
	for _, raw := range review.Request.Objects {
		widget := &unstructured.Unstructured{}
		must(widget.UnmarshalJSON(raw.Raw))
		widget.SetAPIVersion(review.Request.DesiredAPIVersion)
		review.Response.ConvertedObjects = append(review.Response.ConvertedObjects, runtime.RawExtension{Object: widget})
	}
	_ = json.NewEncoder(w).Encode(review)
}
