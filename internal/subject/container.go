package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/nodes"
)

// container works out what a kubelet would give one of the manifest's containers.
type container struct {
	*install.Container
	plane *plane.Plane
}

// source is a Secret or a ConfigMap in the pod's namespace.
type source struct {
	resource, name string
	optional       bool
}

func secretSource(name string, optional *bool) source {
	return source{"secrets", name, ptr.Deref(optional, false)}
}

func configSource(name string, optional *bool) source {
	return source{"configmaps", name, ptr.Deref(optional, false)}
}

func wholeSource(from corev1.EnvFromSource) source {
	if ref := from.SecretRef; ref != nil {
		return secretSource(ref.Name, ref.Optional)
	} else if ref := from.ConfigMapRef; ref != nil {
		return configSource(ref.Name, ref.Optional)
	}
	return source{}
}

func keySource(from *corev1.EnvVarSource) (s source, key string) {
	if ref := from.SecretKeyRef; ref != nil {
		return secretSource(ref.Name, ref.Optional), ref.Key
	} else if ref := from.ConfigMapKeyRef; ref != nil {
		return configSource(ref.Name, ref.Optional), ref.Key
	}
	return s, ""
}

// sources lists those of the container's variables and of its pod's volumes.
func (c container) sources() (all []source) {
	for _, from := range c.EnvFrom {
		all = append(all, wholeSource(from))
	}
	for _, v := range c.Env {
		s, _ := keySource(cmp.Or(v.ValueFrom, &corev1.EnvVarSource{}))
		all = append(all, s)
	}
	for _, v := range c.Pod.Spec.Volumes {
		for _, part := range projections(v) {
			s, _ := sourceOf(part)
			all = append(all, s)
		}
	}
	return slices.DeleteFunc(all, func(s source) bool { return s.name == "" })
}

// read returns a source's values, or just that of one key.
func (c container) read(ctx context.Context, s source, key string) (values map[string][]byte, err error) {
	core := c.plane.Clientset.CoreV1()
	values = (map[string][]byte{})
	if s.resource == "secrets" {
		var secret *corev1.Secret
		secret, err = core.Secrets(c.Pod.Namespace).Get(ctx, s.name, metav1.GetOptions{})
		if err == nil {
			maps.Copy(values, secret.Data)
		}
	} else {
		var config *corev1.ConfigMap
		config, err = core.ConfigMaps(c.Pod.Namespace).Get(ctx, s.name, metav1.GetOptions{})
		if err == nil {
			maps.Copy(values, config.BinaryData)
			for key, value := range config.Data {
				values[key] = []byte(value)
			}
		}
	}
	_, found := values[key]
	switch {
	case apierrors.IsNotFound(err) && s.optional:
		return values, nil
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("%w in the namespace %s: neither the manifest nor the workload's given has it", err, c.Pod.Namespace)
	case err == nil && key != "" && !found && !s.optional:
		return nil, fmt.Errorf("%s %q has no key %q", s.resource, s.name, key)
	}
	return values, err
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) as Kubernetes does: one that is not known stays, and $$ is a dollar sign.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		} else if value, known := env[found[2:len(found)-1]]; known {
			return value
		}
		return found
	})
}

// environment adds the container's variables to those that every pod has.
func (c container) environment(ctx context.Context, env map[string]string) error {
	for _, from := range c.EnvFrom {
		values, err := c.read(ctx, wholeSource(from), "")
		if err != nil {
			return fmt.Errorf("envFrom: %w", err)
		}
		for key, value := range values {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, v := range c.Env {
		value, set, err := expand(v.Value, env), true, error(nil)
		if v.ValueFrom != nil {
			value, set, err = c.valueFrom(ctx, v.ValueFrom)
		}
		if err != nil {
			return fmt.Errorf("the variable %s: %w", v.Name, err)
		} else if set {
			env[v.Name] = value
		}
	}
	return nil
}

func (c container) valueFrom(ctx context.Context, from *corev1.EnvVarSource) (value string, set bool, err error) {
	s, key := keySource(from)
	if s.name == "" {
		value, err = c.downward(ctx, from.FieldRef, from.ResourceFieldRef)
		return value, true, err
	}
	values, err := c.read(ctx, s, key)
	data, set := values[key]
	return string(data), set, err
}

var subscript = regexp.MustCompile(`^(.+)\['(.+)'\]$`)

// downward returns a field of the pod, or one of the container's resources.
func (c container) downward(ctx context.Context, field *corev1.ObjectFieldSelector, amount *corev1.ResourceFieldSelector) (string, error) {
	if amount != nil {
		return c.amount(amount), nil
	} else if field == nil {
		return "", errors.New("its source is none that telltale knows")
	}
	lists := map[string]map[string]string{"metadata.labels": c.Pod.Labels, "metadata.annotations": c.Pod.Annotations}
	if m := subscript.FindStringSubmatch(field.FieldPath); m != nil {
		return lists[m[1]][m[2]], nil
	} else if list, ok := lists[field.FieldPath]; ok {
		var lines []string
		for _, key := range slices.Sorted(maps.Keys(list)) {
			lines = append(lines, fmt.Sprintf("%s=%q", key, list[key]))
		}
		return strings.Join(lines, "\n"), nil
	}
	if field.FieldPath == "metadata.uid" {
		pod, err := c.plane.Clientset.CoreV1().Pods(c.Pod.Namespace).Get(ctx, c.Pod.Name, metav1.GetOptions{})
		return string(pod.GetUID()), err
	}
	const here = "127.0.0.1"
	value, known := map[string]string{
		"metadata.name": c.Pod.Name, "metadata.namespace": c.Pod.Namespace,
		"spec.serviceAccountName": c.Pod.Spec.ServiceAccountName, "spec.nodeName": nodes.DefaultName,
		"status.podIP": here, "status.podIPs": here, "status.hostIP": here, "status.hostIPs": here,
	}[field.FieldPath]
	if !known {
		return "", fmt.Errorf("a pod has no field %s to give", field.FieldPath)
	}
	return value, nil
}

// amount is a request or a limit. A request defaults to the limit. With no limit, a container is told what its node has.
func (c container) amount(wanted *corev1.ResourceFieldSelector) string {
	kind, name, _ := strings.Cut(wanted.Resource, ".")
	resources := c.Resources
	for _, other := range c.Pod.Spec.Containers {
		if other.Name == wanted.ContainerName {
			resources = other.Resources
		}
	}
	quantity, requested := resources.Requests[corev1.ResourceName(name)]
	if kind == "limits" || !requested {
		quantity = resources.Limits[corev1.ResourceName(name)]
	}
	if kind == "limits" {
		if quantity.IsZero() && name == "cpu" {
			quantity = *resource.NewQuantity(int64(runtime.NumCPU()), resource.DecimalSI)
		} else if quantity.IsZero() {
			quantity = resource.MustParse("8Gi")
		}
	}
	divisor := cmp.Or(wanted.Divisor.MilliValue(), 1000)
	return fmt.Sprint((quantity.MilliValue() + divisor - 1) / divisor)
}
