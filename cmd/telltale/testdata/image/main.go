// This is the operator in the images of the tests: the toy, after a line about what its container has.
package main

import (
	"fmt"
	"log"
	"os"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/telltale/telltale/internal/dev/toy"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if os.Args[1] == "prepare" { // as an init container
		must(discovery.NewDiscoveryClientForConfigOrDie(must(rest.InClusterConfig())).ServerVersion())
		must(must(os.OpenFile(os.Args[2], os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)).WriteString(os.Getenv("STEP")))
		return
	}
	prepared, _ := os.ReadFile("/tmp/prepared")
	fmt.Printf("user %d:%d at home in %s, in %s, with %s and %s, prepared by %q, finds its file %s\n", os.Getuid(), os.Getgid(), os.Getenv("HOME"),
		must(os.Getwd()), os.Getenv("KEPT"), os.Getenv("REPLACED"), prepared, must(os.ReadFile("/data/file")))
	must(0, os.WriteFile("/data/file", []byte("changed"), 0o600))
	toy.Main(os.Args[1:])
}
