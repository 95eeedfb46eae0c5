package install

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// Container is a container of a Deployment or a StatefulSet.
type Container struct {
	corev1.Container
	// Deployment and Labels are the name and the labels of the Deployment.
	Deployment string
	Labels     map[string]string
	// TemplateHash ends the name of the pod's ReplicaSet. It is empty for a StatefulSet, which owns the pod itself.
	TemplateHash string
	// Pod has the namespace, a name and a ServiceAccount filled in.
	Pod corev1.PodTemplateSpec
	// Program is the executable that runs in place of the container's image, as written in the subject file, or else FromImage.
	Program string
}

// String is a name that no other container has.
func (c Container) String() string { return c.Deployment + "/" + c.Name }

func (m *Manifest) addContainers(o *unstructured.Unstructured) error {
	d, err := manifest.As[appsv1.Deployment](o) // a StatefulSet has its template in the same place
	if err != nil {
		return err
	}
	pod := d.Spec.Template
	pod.Namespace, pod.Name = d.Namespace, d.Name+"-0"
	hash := ""
	if o.GetKind() == "Deployment" {
		// Some operators cut the last two parts off their pod's name to find their Deployment. They are the same in every trial.
		hash = rand.SafeEncodeString(fmt.Sprintf("%010d", crc32.ChecksumIEEE([]byte(d.Name))))
		pod.Name = fmt.Sprintf("%.58sx7k2p", d.Name+"-"+hash+"-")
	}
	pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount, "default")
	for _, c := range pod.Spec.Containers {
		m.Containers = append(m.Containers, Container{Container: c, Deployment: d.Name, Labels: d.Labels, TemplateHash: hash, Pod: pod})
	}
	return nil
}

// Key returns the shortest name by which a subject file can mean one of the containers.
func Key(c Container, all []Container) string {
	if slices.ContainsFunc(all, func(other Container) bool { return other.Name == c.Name && other.Deployment != c.Deployment }) {
		return c.String()
	}
	return c.Name
}

// nameScore rates how well a program's file name matches the container's command, name or image. Zero is no match.
func (c Container) nameScore(file string) int {
	image, _, _ := strings.Cut(strings.ReplaceAll(path.Base(c.Image), "@", ":"), ":")
	switch {
	case len(c.Command) > 0 && path.Base(c.Command[0]) == file, len(c.Command) == 0 && len(c.Args) > 0 && strings.HasSuffix(c.Args[0], "/"+file), c.Name == file:
		return 3
	case image == file:
		return 2
	case strings.HasSuffix(c.Name, "-"+file), strings.HasSuffix(image, "-"+file):
		return 1
	}
	return 0
}

// Match maps containers to a binary: the container that matches it best, and others with the same image and command. If binary is
// a folder, each container gets the program in it that is named like the container. In the result, binary is written as alias.
func (m *Manifest) Match(binary, alias string) (programs map[string]string, err error) {
	programs = map[string]string{}
	if files, notFolder := os.ReadDir(binary); notFolder == nil {
		for _, c := range m.Containers {
			best := 0
			for _, file := range files {
				if score := c.nameScore(file.Name()); score > best && !file.IsDir() {
					best, programs[Key(c, m.Containers)] = score, alias+"/"+file.Name()
				}
			}
		}
	} else if bestMatch := m.bestMatch(filepath.Base(binary)); bestMatch != nil {
		for _, c := range m.Containers {
			if c.String() == bestMatch.String() || c.Image == bestMatch.Image && c.Deployment != bestMatch.Deployment && slices.Equal(c.Command[:min(1, len(c.Command))], bestMatch.Command[:min(1, len(bestMatch.Command))]) {
				programs[Key(c, m.Containers)] = alias
			}
		}
	}
	if len(programs) == 0 {
		return nil, fmt.Errorf("nothing says which of the manifest's containers %s is for: %s. Name the program like its container, "+
			"give a folder of programs that are named so, or list them under programs in the subject file", binary, strings.Join(m.keys(), ", "))
	}
	return programs, nil
}

func (m *Manifest) bestMatch(file string) *Container {
	best := slices.MaxFunc(m.Containers, func(a, b Container) int { return a.nameScore(file) - b.nameScore(file) })
	if best.nameScore(file) > 0 || !slices.ContainsFunc(m.Containers, func(c Container) bool { return c.Image != best.Image }) {
		return &best
	}
	var main []Container
	for _, c := range m.Containers {
		if len(c.Pod.Spec.Containers) == 1 || c.Pod.Annotations["kubectl.kubernetes.io/default-container"] == c.Name {
			main = append(main, c)
		}
	}
	if len(main) == 1 {
		return &main[0]
	}
	return nil
}

func (m *Manifest) keys() (keys []string) {
	for _, c := range m.Containers {
		keys = append(keys, Key(c, m.Containers))
	}
	return keys
}

// Choose gives containers their programs. It drops the containers that get none, and the webhooks that they would serve.
func (m *Manifest) Choose(programs map[string]string) error {
	unused, keys := maps.Clone(programs), m.keys()
	var chosen []Container
	for _, c := range m.Containers {
		c.Program = cmp.Or(programs[c.String()], programs[c.Name])
		delete(unused, c.String())
		delete(unused, c.Name)
		if c.Program == "" {
			m.LeftOut = append(m.LeftOut, "the container "+c.String()+", which has no program")
			continue
		}
		for _, first := range c.Pod.Spec.InitContainers {
			if !c.runsFirst(first) {
				m.LeftOut = append(m.LeftOut, "the init container "+c.Deployment+"/"+first.Name)
			}
		}
		for _, v := range c.Pod.Spec.Volumes {
			if v.Secret == nil && v.ConfigMap == nil && v.Projected == nil && v.DownwardAPI == nil && v.EmptyDir == nil {
				m.LeftOut = append(m.LeftOut, "the content of the volume "+c.Deployment+"/"+v.Name)
			}
		}
		chosen = append(chosen, c)
	}
	if len(unused) > 0 {
		return fmt.Errorf("programs: %s", yamlfile.Unknown("container", slices.Min(slices.Collect(maps.Keys(unused))), keys))
	}
	m.Containers = chosen
	err := m.dropUnserved()
	m.LeftOut = slices.Compact(slices.Sorted(slices.Values(m.LeftOut)))
	return err
}

// Arguments are what follows the program in the container's command line. It may stand behind a wrapper, as in tini -- /manager.
func (c Container) Arguments(program string) ([]string, error) {
	named := func(word string) bool {
		return path.Base(word) == filepath.Base(program) && !strings.Contains(word, " ")
	}
	if i := slices.IndexFunc(c.Command, named); i >= 0 {
		return slices.Concat(c.Command[i+1:], c.Args), nil
	}
	if i := c.programInArgs(named); i >= 0 {
		return c.Args[i+1:], nil
	}
	if len(c.Command) > 0 && slices.Contains([]string{"sh", "bash", "ash"}, path.Base(c.Command[0])) {
		return nil, fmt.Errorf("the container %s starts its program through a shell: give the command line as command in the subject file", c)
	}
	return slices.Concat(c.Command[min(1, len(c.Command)):], c.Args), nil
}

// programInArgs returns the index of the program in args, or -1. It is there if the image has no entrypoint, or if that or the
// command is a wrapper. It then comes first, or after a leading "--".
func (c Container) programInArgs(named func(word string) bool) int {
	i, before := 0, c.Command
	if len(c.Args) > 0 && c.Args[0] == "--" {
		i, before = 1, c.Args[:1]
	}
	if i == len(c.Args) {
		return -1
	}
	word := c.Args[i]
	if slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return strings.HasPrefix(word+"/", path.Clean(m.MountPath)+"/") }) {
		return -1 // it names a file of settings
	}
	if len(before) > 0 && before[len(before)-1] != "--" { // a bare word is then a subcommand, and a path after a flag is its value
		if named(word) && path.IsAbs(word) && !strings.HasPrefix(before[len(before)-1], "--") {
			return i
		}
	} else if named(word) && !strings.HasPrefix(word, "-") || path.IsAbs(word) && path.Ext(word) == "" {
		return i
	}
	return -1
}
