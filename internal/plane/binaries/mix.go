package binaries

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// versionWait is how long a program has to say its version.
const versionWait = 20 * time.Second

var versionLine = regexp.MustCompile(`(?m)^(?:etcd Version:|Kubernetes) (v?\d+\.\d+\.\d+)`)

// VersionOf asks a stock program for its version. It is empty if there is no program, or no answer: starting it will show what is wrong.
func VersionOf(ctx context.Context, path string) string {
	ctx, cancel := context.WithTimeout(ctx, versionWait)
	defer cancel()
	ask := exec.CommandContext(ctx, path, "--version")
	ask.WaitDelay = time.Second
	output, _ := ask.Output()
	if match := versionLine.FindSubmatch(output); match != nil {
		return string(match[1])
	}
	return ""
}

// Mix holds the versions of a plane's programs. A version is empty if it is unknown, or the program is absent.
type Mix struct{ Etcd, APIServer, ControllerManager string }

// Check refuses versions that do not work together, because the resulting failures would be blamed on the subject.
func (m Mix) Check() error {
	apiserver, err := version.ParseGeneric(m.APIServer)
	if err != nil || apiserver.Major() != 1 { // a build that was not stamped says v0.0.0
		return nil
	}
	// Since 1.31 the watch cache serves consistent lists, for which it needs etcd's reports of progress. The versions are those that it checks for.
	if etcd, err := version.ParseGeneric(m.Etcd); err == nil && apiserver.Minor() >= 31 {
		from := func(release string) bool { return etcd.AtLeast(version.MustParseGeneric(release)) }
		if !from("3.4.31") || from("3.5.0") && !from("3.5.13") {
			return fmt.Errorf("etcd %s is too old for kube-apiserver %s, whose watch cache needs 3.5.13 or later (or 3.4.31 of that series): "+
				"replace it in the assets folder, or give none", m.Etcd, m.APIServer)
		}
	}
	manager, err := version.ParseGeneric(m.ControllerManager)
	if err == nil && manager.Major() == 1 && manager.Minor() != apiserver.Minor() && manager.Minor()+1 != apiserver.Minor() {
		return fmt.Errorf("kube-controller-manager %s is not supported with kube-apiserver %s: it must be of the same minor version, or one older",
			m.ControllerManager, m.APIServer)
	}
	return nil
}
