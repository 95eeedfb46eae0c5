// Command controllermanager builds kube-controller-manager for a release's archive, and prints where it is.
//
//	controllermanager VERSION OS ARCH
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/telltale/telltale/internal/plane/binaries"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: controllermanager VERSION OS ARCH")
	}
	source := binaries.Source{Version: os.Args[1], OS: os.Args[2], Arch: os.Args[3]}
	source.ShowOn(os.Stderr, nil)
	path, err := source.Stock(context.Background(), binaries.ControllerManager)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(path)
}
