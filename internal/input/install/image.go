package install

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// FromImage is the Program of a container that runs from the subject's image.
const FromImage = "the image"

// imageName is the last part of an image's repository or path, with no tag, digest or extension.
func imageName(ref string) string {
	name := path.Base(ref)
	if end := strings.IndexAny(name, ":@."); end > 0 {
		return name[:end]
	}
	return name
}

// MatchImage maps containers to an image: the container that matches it best, and all others that name the same image as that one.
// In the result, the image is written as alias.
func (m *Manifest) MatchImage(ref, alias string) (programs map[string]string, err error) {
	var best *Container
	if i := slices.IndexFunc(m.Containers, func(c Container) bool { return imageName(c.Image) == imageName(ref) }); i >= 0 {
		best = &m.Containers[i]
	} else {
		best = m.bestMatch(imageName(ref))
	}
	if best == nil {
		return nil, fmt.Errorf("nothing says which of the manifest's containers the image %s is for: %s. Name it like that container's image, "+
			"or write programs: {CONTAINER: %q} in the subject file", ref, strings.Join(m.keys(), ", "), alias)
	}
	programs = map[string]string{}
	for _, c := range m.Containers {
		if c.Image == best.Image {
			programs[Key(c, m.Containers)] = alias
		}
	}
	return programs, nil
}

// runsFirst reports whether an init container is run before this one. A sidecar is not, since it would never end.
func (c Container) runsFirst(first corev1.Container) bool {
	return c.Program == FromImage && first.Image == c.Image && first.RestartPolicy == nil
}

// InitContainers returns those of its pod that are run before it, in order.
func (c Container) InitContainers() (all []Container) {
	for _, first := range c.Pod.Spec.InitContainers {
		if c.runsFirst(first) {
			one := c
			one.Container = first
			all = append(all, one)
		}
	}
	return all
}
