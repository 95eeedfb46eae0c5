package subject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/telltale/telltale/internal/plane/follow"
	"github.com/telltale/telltale/internal/process/isolate"
)

// volume is a folder that is kept up to date with its Secrets and ConfigMaps. An operator that makes its own certificate relies on
// that.
type volume struct {
	container
	dir   string
	parts []corev1.VolumeProjection
	// token and ca are for the apiserver.
	token string
	ca    []byte
	// otherTokens has a token for each other audience that parts name.
	otherTokens map[string]string
	// allowMissing says that a missing source is not an error, because another program may still create it.
	allowMissing bool

	mu      sync.Mutex
	watches []*follow.Watch
}

// projections gives every kind of volume one form. One that has none starts empty.
func projections(v corev1.Volume) []corev1.VolumeProjection {
	switch {
	case v.Secret != nil:
		return []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: v.Secret.SecretName}, Items: v.Secret.Items, Optional: v.Secret.Optional,
		}}}
	case v.ConfigMap != nil:
		return []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional,
		}}}
	case v.DownwardAPI != nil:
		return []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.DownwardAPI.Items}}}
	case v.Projected != nil:
		return v.Projected.Sources
	}
	return nil
}

func sourceOf(part corev1.VolumeProjection) (s source, items []corev1.KeyToPath) {
	if p := part.Secret; p != nil {
		return secretSource(p.Name, p.Optional), p.Items
	} else if p := part.ConfigMap; p != nil {
		return configSource(p.Name, p.Optional), p.Items
	}
	return s, nil
}

// start fills the folder, and keeps it so until stop.
func (v *volume) start(ctx context.Context) error {
	if err := os.MkdirAll(v.dir, 0o700); err != nil || len(v.parts) == 0 {
		return err
	}
	since, err := v.plane.Revision(ctx)
	if err != nil {
		return err
	}
	for _, part := range v.parts {
		if s, _ := sourceOf(part); s.name != "" {
			objects := v.plane.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(s.resource)).Namespace(v.Pod.Namespace)
			// If it cannot be filled again, the old files stay, as they would in a pod.
			w, err := follow.Start(objects, "metadata.name="+s.name, since, func(watch.EventType, *unstructured.Unstructured) { _ = v.fill(ctx) })
			if err != nil {
				return err
			}
			v.watches = append(v.watches, w)
		}
	}
	return v.fill(ctx)
}

func (v *volume) stop() (err error) {
	for _, w := range v.watches {
		w.Stop()
		err = errors.Join(err, w.Err())
	}
	return err
}

func (v *volume) files(ctx context.Context) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, part := range v.parts {
		switch s, items := sourceOf(part); {
		case s.name == rootCAConfigMap && s.resource == "configmaps": // it has the apiserver's CA, and the subject needs the proxy's
			files["ca.crt"] = v.ca
		case s.name != "":
			s.optional = s.optional || v.allowMissing
			values, err := v.read(ctx, s, "")
			if err != nil {
				return nil, err
			} else if len(items) == 0 {
				maps.Copy(files, values)
			}
			for _, item := range items {
				if value, ok := values[item.Key]; ok {
					files[item.Path] = value
				}
			}
		case part.ServiceAccountToken != nil:
			files[part.ServiceAccountToken.Path] = []byte(cmp.Or(v.otherTokens[part.ServiceAccountToken.Audience], v.token))
		case part.DownwardAPI != nil:
			for _, item := range part.DownwardAPI.Items {
				value, err := v.downward(ctx, item.FieldRef, item.ResourceFieldRef)
				if err != nil {
					return nil, err
				}
				files[item.Path] = []byte(value)
			}
		}
	}
	return files, nil
}

// fill changes all files at once, through a link as a kubelet does, so that no key is ever seen beside another's certificate.
func (v *volume) fill(ctx context.Context) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	files, err := v.files(ctx)
	if err != nil {
		return err
	}
	version, err := os.MkdirTemp(v.dir, "..")
	for name, content := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the path %s leads out of the volume", name)
		}
		err = errors.Join(err, write(version, name, string(content)))
	}
	const current = "..data"
	next, link := filepath.Join(v.dir, current+"_tmp"), filepath.Join(v.dir, current)
	old, _ := os.Readlink(link)
	err = errors.Join(err, os.Symlink(filepath.Base(version), next), os.Rename(next, link))
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(files))) { // tls.key before the tls.crt that programs wait for
		top, _, _ := strings.Cut(name, "/")
		if failure := os.Symlink(filepath.Join(current, top), filepath.Join(v.dir, top)); !os.IsExist(failure) {
			err = errors.Join(err, failure)
		}
	}
	if old != "" {
		err = errors.Join(err, os.RemoveAll(filepath.Join(v.dir, old)))
	}
	return err
}

// rootCAConfigMap is in every namespace of a cluster.
const rootCAConfigMap = "kube-root-ca.crt"

// mount returns where a container finds the volume, or a part of it.
func (v *volume) mount(m corev1.VolumeMount, env map[string]string) (isolate.Mount, error) {
	part := cmp.Or(m.SubPath, expand(m.SubPathExpr, env), ".")
	if !filepath.IsLocal(part) {
		return isolate.Mount{}, fmt.Errorf("the subPath %s leads out of the volume", part)
	}
	path, err := filepath.Join(v.dir, part), error(nil)
	if _, absent := os.Stat(path); absent != nil {
		err = os.MkdirAll(path, 0o700)
	}
	return isolate.Mount{Source: path, Target: filepath.Join("/", m.MountPath)}, err
}
