package kindcluster

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

const (
	manifestPath = "/etc/kubernetes/manifests/kube-apiserver.yaml"
	// placedDir holds the program in the node, on the node's own volume, and in the pod.
	placedDir = "/var/lib/telltale"
	// filesDir is the node's copy of APIServer.Dir.
	filesDir = "/var/lib/telltale-files"
	// placedAnnotation tells the new pod's mirror from the old one's.
	placedAnnotation = "telltale/placed"
)

// APIServer is a program to run in place of the node image's kube-apiserver.
type APIServer struct {
	// Command is the program's path on this machine, then its arguments. kubeadm's flags are appended.
	Command []string
	Env     map[string]string
	// Dir is a folder on this machine of which the program finds a copy under the same path. It sees no other.
	Dir string
}

// Check reports whether the program can run in a node. It is quick, so call it before creating a cluster.
func (a APIServer) Check() error {
	_, err := needsLoader(a.Command[0])
	return err
}

func needsLoader(program string) (bool, error) {
	file, err := elf.Open(program)
	if err != nil {
		return false, fmt.Errorf("on kind the apiserver runs inside a node, so %s must be a Linux executable, not a script: %w", program, err)
	}
	defer func() { _ = file.Close() }()
	return slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), nil
}

// PlaceAPIServer restarts the control plane's static pod with another program, and waits until that is ready and audits.
func (c *Cluster) PlaceAPIServer(ctx context.Context, server APIServer) error {
	c.say("kind: placing %s in the control-plane node", server.Command[0])
	c.placed = types.UID(strings.ToLower(rand.Text()))
	if err := c.place(ctx, server); err != nil {
		return fmt.Errorf("placing the apiserver in the node: %w", err)
	}
	err := await(ctx, 2*c.options.Timing.Setup(), c.placedReady)
	if err == nil {
		err = c.proveAudit(ctx, c.options.Timing.Probe())
	}
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the apiserver in the node did not become ready: %w%s", err, outputTail(c.placedOutput(ctx)))
	}
	return err
}

// CheckAPIServer reports whether the placed program has exited at any time, which the kubelet hides by restarting it.
func (c *Cluster) CheckAPIServer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timing.Setup())
	defer cancel()
	switch restarted, err := c.placedRestarted(ctx); {
	case err != nil:
		return fmt.Errorf("looking for restarts of the apiserver in the node: %w", err)
	case restarted:
		return errors.New("the apiserver in the node exited midway and was restarted" + outputTail(c.placedOutput(ctx)))
	}
	return nil
}

func (c *Cluster) place(ctx context.Context, server APIServer) error {
	dynamic, err := needsLoader(server.Command[0])
	if err != nil {
		return err
	}
	if c.manifest == "" {
		c.manifest, err = c.inNode(ctx, nil, "cat", manifestPath)
		if err != nil {
			return err
		}
	}
	edited, err := editManifest([]byte(c.manifest), server, c.placed, dynamic)
	if err != nil {
		return err
	}
	program, err := os.Open(server.Command[0])
	if err != nil {
		return err
	}
	defer func() { _ = program.Close() }()
	if err := c.install(ctx, program, placedDir+"/kube-apiserver"); err != nil {
		return err
	}
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	if err := errors.Join(archive.AddFS(os.DirFS(server.Dir)), archive.Close()); err != nil {
		return err
	}
	if _, err := c.inNode(ctx, &files, "sh", "-c", `mkdir -p "$1" && tar --no-same-owner -xC "$1"`, "sh", filesDir); err != nil {
		return err
	}
	return c.install(ctx, bytes.NewReader(edited), manifestPath)
}

// install writes a file in the control-plane node. It arrives by rename, from a name that the kubelet ignores.
func (c *Cluster) install(ctx context.Context, content io.Reader, file string) error {
	const script = `mkdir -p "$1" && cat >"$1/.new" && chmod 755 "$1/.new" && mv "$1/.new" "$2"`
	_, err := c.inNode(ctx, content, "sh", "-c", script, "sh", path.Dir(file), file)
	return err
}

func (c *Cluster) controlPlane() string { return c.Name + "-control-plane" }

func (c *Cluster) inNode(ctx context.Context, input io.Reader, command ...string) (string, error) {
	return c.Engine.run(ctx, input, append([]string{"exec", "--interactive", c.controlPlane()}, command...)...)
}

func editManifest(manifest []byte, server APIServer, id types.UID, dynamic bool) ([]byte, error) {
	var pod corev1.Pod
	if err := yaml.Unmarshal(manifest, &pod); err != nil {
		return nil, fmt.Errorf("reading %s: %w", manifestPath, err)
	}
	if len(pod.Spec.Containers) != 1 || len(pod.Spec.Containers[0].Command) == 0 {
		return nil, fmt.Errorf("%s is not as kubeadm writes it", manifestPath)
	}
	// The UID names the folder of the pod's logs.
	pod.UID = id
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, placedAnnotation, string(id))

	// The kubelet would expand $(NAME).
	literal := strings.NewReplacer("$", "$$").Replace
	container := &pod.Spec.Containers[0]
	command := []string{placedDir + "/kube-apiserver"}
	for _, argument := range server.Command[1:] {
		command = append(command, literal(argument))
	}
	container.Command = append(command, container.Command[1:]...)
	for name, value := range server.Env {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: literal(value)})
	}
	// Its first probe would come after ten seconds, and readiness is what is waited for.
	container.StartupProbe = nil

	mount := func(name, from, to string, readOnly bool) {
		source := &corev1.HostPathVolumeSource{Path: from, Type: new(corev1.HostPathDirectoryOrCreate)}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: source}})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: to, ReadOnly: readOnly})
	}
	mount("telltale", placedDir, placedDir, true)
	mount("telltale-files", filesDir, server.Dir, false)
	if dynamic {
		// The pod's image has no C library, but the node has.
		mount("telltale-lib", "/lib", "/lib", true)
		mount("telltale-lib64", "/lib64", "/lib64", true)
	}
	return yaml.Marshal(pod)
}

func (c *Cluster) placedReady(ctx context.Context) error {
	// This fails until the kubelet has come to the new pod.
	if restarted, _ := c.placedRestarted(ctx); restarted {
		return fatal{errors.New("it exited")}
	}
	pod, err := c.client.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, "kube-apiserver-"+c.controlPlane(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	if pod.Annotations[placedAnnotation] != string(c.placed) {
		return errors.New("the kubelet has not reported its pod")
	}
	if statuses := pod.Status.ContainerStatuses; len(statuses) != 1 || !statuses[0].Ready {
		return errors.New("its readiness probe fails")
	}
	return nil
}

// placedRestarted needs no apiserver to answer: the kubelet numbers a container's logs by its restarts.
func (c *Cluster) placedRestarted(ctx context.Context) (bool, error) {
	logs, err := c.inNode(ctx, nil, "ls", c.placedLogs())
	return slices.ContainsFunc(strings.Fields(logs), func(name string) bool { return !strings.HasPrefix(name, "0.") }), err
}

func (c *Cluster) placedLogs() string {
	return fmt.Sprintf("/var/log/pods/kube-system_kube-apiserver-%s_%s/kube-apiserver", c.controlPlane(), c.placed)
}

// placedOutput returns the end of the placed program's oldest log, without the container runtime's three leading fields.
func (c *Cluster) placedOutput(ctx context.Context) []string {
	output, _ := c.inNode(ctx, nil, "sh", "-c", `set -- "$1"/*.log; tail -n 100 "$1" | cut -d ' ' -f 4-`, "sh", c.placedLogs())
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
}
