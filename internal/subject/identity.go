package subject

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/telltale/telltale/internal/plane/servingcert"
	"github.com/telltale/telltale/internal/process/isolate"
	"github.com/telltale/telltale/internal/process/supervise"
)

// nonRootID is the user and the group of a container that only says runAsNonRoot. Its image would choose them, and the usual base
// images of operators have this one.
const nonRootID = 65532

// hostname is that of the program's pod.
func (p *Program) hostname() string {
	if p.Container == nil {
		return "subject"
	}
	return strings.TrimRight(fmt.Sprintf("%.63s", cmp.Or(p.Container.Pod.Spec.Hostname, p.Container.Pod.Name)), "-.")
}

// setIdentity gives an isolated command the hostname, the user and the working directory of its container, and the files in /etc
// that go with them.
func (p *Program) setIdentity(command *supervise.Command) (err error) {
	spec := command.Isolation
	spec.Hostname = p.hostname()
	etc := map[string]string{"hostname": spec.Hostname + "\n", "hosts": "127.0.0.1\tlocalhost\n127.0.0.1\t" + spec.Hostname + "\n"}
	if p.apiPort() == httpsPort {
		etc["hosts"] += "127.0.0.1\t" + strings.Join(servingcert.APIServerNames(), " ") + "\n"
	}
	if c := p.Container; c != nil && !p.inImage() {
		spec.User, spec.Group = userOf(c.SecurityContext, c.Pod.Spec.SecurityContext)
		if c.WorkingDir != "" && len(p.File.Command) == 0 { // a subject file's own command may have paths that are relative to that file
			command.Dir = path.Join("/", c.WorkingDir)
			spec.Folders = []string{command.Dir}
		}
	}
	if spec.User != 0 { // an image has an entry for its user, without which Python and Node cannot tell the user's name
		users, _ := os.ReadFile("/etc/passwd")
		etc["passwd"] = fmt.Sprintf("subject:x:%d:%d::%s:/sbin/nologin\n%s", spec.User, spec.Group, filepath.Join(p.folder, "home"), users)
	}
	if p.Cluster != nil {
		spec.ClusterPorts, command.Cluster = p.Cluster.Ports(), p.Cluster
		etc["resolv.conf"] = fmt.Sprintf("search %s.svc.cluster.local svc.cluster.local cluster.local\nnameserver 127.0.0.1\noptions ndots:5\n", p.Namespace())
		etc["nsswitch.conf"] = "passwd: files\ngroup: files\nhosts: files dns\n" // or the machine's own resolver might be asked
	}
	dir := filepath.Join(p.folder, "etc")
	for name, content := range etc {
		err = errors.Join(err, write(dir, name, content))
		// A volume at the same path is mounted later, and wins.
		spec.Mounts = append([]isolate.Mount{{Source: filepath.Join(dir, name), Target: "/etc/" + name}}, spec.Mounts...)
	}
	return err
}

// userOf returns the ids with which a container runs. Its own settings take precedence over its pod's.
func userOf(own *corev1.SecurityContext, pod *corev1.PodSecurityContext) (user, group int) {
	own, pod = cmp.Or(own, &corev1.SecurityContext{}), cmp.Or(pod, &corev1.PodSecurityContext{})
	runAsUser, fallback := cmp.Or(own.RunAsUser, pod.RunAsUser), int64(0)
	if runAsUser == nil && ptr.Deref(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), false) {
		fallback = nonRootID
	}
	return int(ptr.Deref(runAsUser, fallback)), int(ptr.Deref(cmp.Or(own.RunAsGroup, pod.RunAsGroup), fallback))
}
