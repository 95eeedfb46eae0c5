package toy

import (
	"context"
	"fmt"
	"os"
	"os/user"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// runInspect prints what it finds in its pod, and then runs the toy. It calls the apiserver by name, as kopf does.
func runInspect(tokenFiles []string) {
	ctx, namespace := context.Background(), os.Getenv("NAMESPACE")
	config, err := rest.InClusterConfig()
	must(err)
	config.Host = "https://kubernetes.default.svc"
	clients := kubernetes.NewForConfigOrDie(config)

	hostname, err := os.Hostname()
	must(err)
	dir, err := os.Getwd()
	must(err)
	self, err := user.Current()
	must(err)
	fmt.Printf("user %s:%s in %s\n", self.Uid, self.Gid, dir)
	for _, variable := range os.Environ() {
		fmt.Println(variable)
	}

	pod, err := clients.CoreV1().Pods(namespace).Get(ctx, hostname, metav1.GetOptions{})
	must(err)
	set, err := clients.AppsV1().ReplicaSets(namespace).Get(ctx, metav1.GetControllerOf(pod).Name, metav1.GetOptions{})
	must(err)
	siblings, err := clients.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(set.Spec.Selector)})
	must(err)
	fmt.Printf("pod %s is one of %d of the %s %s\n", pod.Name, len(siblings.Items), metav1.GetControllerOf(set).Kind, metav1.GetControllerOf(set).Name)

	for _, file := range append(tokenFiles, config.BearerTokenFile) {
		token, err := os.ReadFile(file)
		must(err)
		for _, audiences := range [][]string{nil, {"vault"}} {
			review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: string(token), Audiences: audiences}}
			review, err = clients.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{})
			must(err)
			if review.Status.Authenticated {
				fmt.Printf("%s is of %s for %v: %s\n", file, review.Status.User.Username, review.Status.Audiences, token)
			}
		}
	}
	for { // its watch ends when the webhook changes the CRD
		runToy(nil)
	}
}
