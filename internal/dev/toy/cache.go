package toy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

// runCache answers each line as Redis answers a SET.
func runCache(address string) {
	listener, err := net.Listen("tcp", address)
	must(err)
	for {
		conn, err := listener.Accept()
		must(err)
		go func() {
			for lines := bufio.NewScanner(conn); lines.Scan(); {
				_, _ = io.WriteString(conn, "+OK\r\n")
			}
			_ = conn.Close()
		}()
	}
}

// runCaller sets a key for each new Widget in the cache at its spec.address, and keeps its connections. With the flaw "silent" it
// does not say why that fails.
func runCaller(flaws []string) {
	ctx := context.Background()
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	must(err)
	widgets := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "toy.example.com", Version: "v1", Resource: "widgets"}).Namespace("default")
	watcher, err := widgets.Watch(ctx, metav1.ListOptions{})
	must(err)
	pool := connections{}
	for event := range watcher.ResultChan() {
		widget, _ := event.Object.(*unstructured.Unstructured)
		if event.Type != watch.Added {
			continue
		}
		report := func(status string) {
			_, _ = widgets.Patch(ctx, widget.GetName(), types.MergePatchType, []byte(`{"status":{`+status+`}}`), metav1.PatchOptions{}, "status")
		}
		address, _, _ := unstructured.NestedString(widget.Object, "spec", "address")
		for err := pool.set(address, widget.GetName()); err != nil; err = pool.set(address, widget.GetName()) {
			if !slices.Contains(flaws, "silent") {
				report(fmt.Sprintf(`"message":%q`, "cannot set its key: "+err.Error()))
			}
			time.Sleep(600 * time.Millisecond)
		}
		report(`"ready":true,"message":null`)
	}
}

// connections holds one for each address.
type connections map[string]net.Conn

func (pool connections) set(address, key string) (err error) {
	conn := pool[address]
	if conn == nil {
		conn, err = net.Dial("tcp", address)
		if err != nil {
			return err
		}
	}
	pool[address] = conn
	_ = conn.SetDeadline(time.Now().Add(3 * time.Second))
	_, err = fmt.Fprintf(conn, "SET %s 1\r\n", key)
	if err == nil {
		_, err = bufio.NewReader(conn).ReadString('\n')
	}
	if err != nil {
		_ = conn.Close()
		delete(pool, address)
	}
	return err
}

// runReview has a token reviewed, as a service does that lets pods log in. It panics unless the token is valid.
func runReview(url, caFile, tokenFile string) {
	token, err := os.ReadFile(tokenFile)
	must(err)
	clients := kubernetes.NewForConfigOrDie(&rest.Config{Host: url, BearerToken: string(token), TLSClientConfig: rest.TLSClientConfig{CAFile: caFile}})
	asked := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: string(token)}}
	review, err := clients.AuthenticationV1().TokenReviews().Create(context.Background(), asked, metav1.CreateOptions{})
	must(err)
	if !review.Status.Authenticated {
		panic("the token is not valid: " + review.Status.Error)
	}
}
