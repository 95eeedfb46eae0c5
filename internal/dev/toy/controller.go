package toy

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// runToy makes a ConfigMap for each new Widget, with the given flaws.
func runToy(flaws []string) {
	ctx, has := context.Background(), func(flaw string) bool { return slices.Contains(flaws, flaw) }
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	must(err)
	if has("chatty") {
		kubeconfig, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), ".kube", "config"))
		fmt.Printf("started as %q with %q and %s\n", os.Args, os.Environ(), kubeconfig)
	}
	clients := kubernetes.NewForConfigOrDie(config)
	core := clients.CoreV1()
	if has("fickle") { // in its first two runs only
		runs, _ := os.ReadFile("runs")
		must(os.WriteFile("runs", append(runs, '.'), 0o600))
		if len(runs) < 2 {
			_, _ = core.Nodes().List(ctx, metav1.ListOptions{})
		}
	}
	widgets := dynamic.NewForConfigOrDie(config).Resource(schema.GroupVersionResource{Group: "toy.example.com", Version: "v1", Resource: "widgets"}).Namespace("default")
	watcher, err := widgets.Watch(ctx, metav1.ListOptions{})
	must(err)
	for event := range watcher.ResultChan() {
		widget, _ := event.Object.(*unstructured.Unstructured)
		if event.Type != watch.Added || has("idle") {
			continue
		}
		report := func(format string, args ...any) {
			if has("statusless") {
				return
			}
			_, _ = widgets.Patch(ctx, widget.GetName(), types.MergePatchType, fmt.Appendf(nil, `{"status":{`+format+`}}`, args...), metav1.PatchOptions{}, "status")
		}
		owned := func(name string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(widget, widget.GroupVersionKind())}}
		}
		child := &corev1.ConfigMap{ObjectMeta: owned(widget.GetName())}
		if has("litters") {
			child.OwnerReferences = nil
		}
		for pause := backOff(has, widget); ; time.Sleep(pause()) {
			made, err := core.ConfigMaps("default").Create(ctx, child, metav1.CreateOptions{})
			if err == nil && has("punctual") {
				mustBeRecent(made.CreationTimestamp.Time)
			}
			if client.IgnoreAlreadyExists(err) == nil {
				break
			}
			failIfFlawed(has, err)
			if has("faints") {
				froze := freeze(has("once"))
				if froze {
					continue
				}
			}
			switch {
			case has("terse"):
				report(`"conditions":[{"type":"Ready","status":"False","reason":"Stuck"}]`)
			case has("silent"):
				report(`"message":"still waiting"`)
			default:
				report(`"message":%q`, strings.ToLower(err.Error()))
			}
		}
		if has("careless") {
			_, _ = core.ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: owned("second")}, metav1.CreateOptions{})
		}
		if has("blabs") {
			pull, err := core.Secrets("default").Get(ctx, "pull", metav1.GetOptions{})
			must(err)
			report(`"using":%q`, pull.Data["config"])
		}
		if has("deploys") {
			deploy(ctx, clients, owned("web"))
		}
		if has("hoards") {
			go hoard(ctx, clients, owned)
		}
		if has("forgetful") {
			report(`"ready":true`)
		} else {
			report(`"ready":true,"message":null,"conditions":null`)
		}
		if has("dawdles") { // over a part of its work, once it has said that it is ready
			time.Sleep(3 * time.Second)
			_, _ = core.Secrets("default").Create(ctx, &corev1.Secret{ObjectMeta: owned("late")}, metav1.CreateOptions{})
		}
		if has("clings") {
			_, _ = core.Secrets("default").Patch(ctx, "login", types.MergePatchType, []byte(`{"metadata":{"finalizers":["example.com/in-use"]}}`), metav1.PatchOptions{})
		}
		if has("renews") { // and gives up if it cannot
			_, err := core.ConfigMaps("default").Update(ctx, child, metav1.UpdateOptions{})
			if err != nil {
				time.Sleep(time.Second)
				report(`"ready":false,"message":"cannot renew the ConfigMap"`)
				must(core.ConfigMaps("default").Delete(ctx, child.Name, metav1.DeleteOptions{}))
			}
		}
	}
}

// failIfFlawed ends the process over err, if the toy has a flaw that does so.
func failIfFlawed(has func(string) bool, err error) {
	switch {
	case has("panics"):
		panic(err)
	case has("panics-once"):
		exists := os.Mkdir("panicked", 0o700)
		if exists == nil {
			panic(err)
		}
	}
	if has("exits") {
		fmt.Printf("giving up: %v\n%s", err, debug.Stack())
		os.Exit(1)
	}
}

// backOff returns the toy's pauses between attempts. With the flaw "hurried", the first attempts for a new Widget come at once,
// as they would if its children kept changing. A "slow" toy waits for five minutes, and one that "tires" stops trying after two.
func backOff(has func(string) bool, widget *unstructured.Unstructured) func() time.Duration {
	queue := workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, time.Hour)
	begun := time.Now()
	return func() time.Duration {
		switch pause := queue.When(""); {
		case has("slow"):
			return 5 * time.Minute
		case has("tires") && time.Since(begun) > 2*time.Minute:
			return 24 * time.Hour
		case has("tires"):
			return 10 * time.Second
		case !has("hurried"):
			return 600 * time.Millisecond
		case widget.Object["status"] == nil && queue.NumRequeues("") < 15:
			return 0
		case has("quits") && queue.NumRequeues("") > 5:
			return time.Hour
		default:
			return pause
		}
	}
}

// mustBeRecent panics unless the toy's own clock agrees with a timestamp that the apiserver has just made.
func mustBeRecent(stamp time.Time) {
	if age := time.Since(stamp); age.Abs() > 30*time.Second {
		panic(fmt.Sprint("a new object is ", age, " old"))
	}
}

// hoard makes one more ConfigMap every ten minutes.
func hoard(ctx context.Context, clients kubernetes.Interface, owned func(name string) metav1.ObjectMeta) {
	for i := 0; ; i++ {
		time.Sleep(10 * time.Minute)
		_, _ = clients.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: owned(fmt.Sprint("copy-", i))}, metav1.CreateOptions{})
	}
}

// deploy makes a Deployment and, so that it writes pods too, a pod of its own.
func deploy(ctx context.Context, clients kubernetes.Interface, meta metav1.ObjectMeta) {
	labels := map[string]string{"app": meta.Name}
	pod := corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}
	web := &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod},
	}}
	_, _ = clients.AppsV1().Deployments("default").Create(ctx, web, metav1.CreateOptions{})
	_, _ = clients.CoreV1().Pods("default").Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: pod}, metav1.CreateOptions{})
}

// freeze stops the toy for 4 s, as an overloaded machine might, and reports whether it did.
func freeze(once bool) bool {
	_, err := os.Stat("fainted")
	if once && err == nil {
		return false
	}
	must(os.WriteFile("fainted", nil, 0o600))
	must(exec.Command("sh", "-c", "kill -STOP $PPID; sleep 4; kill -CONT $PPID").Run())
	return true
}
