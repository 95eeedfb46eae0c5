package workload

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/manifest"
)

// maxObjects is how many objects given, apply and update may each have.
const maxObjects = 100

// Objects reads files as those of a workload's given and apply.
func Objects(givenPaths, applyPaths []string) (given, applied []*unstructured.Unstructured, err error) {
	r := newObjectReader(nil, nil)
	for _, path := range givenPaths {
		err = cmp.Or(err, r.read("given", path, path, &given))
	}
	for _, path := range applyPaths {
		err = cmp.Or(err, r.read("apply", path, path, &applied))
	}
	return given, applied, err
}

// objectReader reads the objects of one workload.
type objectReader struct {
	seen     map[string]bool
	services Services
	// cloud is set once one of them has used a variable of the fake OpenStack.
	cloud bool
}

func newObjectReader(services Services, earlier []*unstructured.Unstructured) *objectReader {
	r := &objectReader{seen: map[string]bool{}, services: services}
	for _, o := range earlier {
		r.seen[install.ID(o)] = true
	}
	return r
}

// read adds the objects of a file to those of a key. name is the path as the user wrote it.
func (r *objectReader) read(key, name, path string, into *[]*unstructured.Unstructured) error {
	objects, err := manifest.Read(path)
	if err != nil {
		return err
	}
	return r.add(key, name, objects, into)
}

func (r *objectReader) add(key, name string, objects []*unstructured.Unstructured, into *[]*unstructured.Unstructured) (err error) {
	*into = append(*into, objects...)
	if len(objects) == 0 {
		err = fmt.Errorf("%s holds no object", name)
	} else if len(*into) > maxObjects {
		err = fmt.Errorf("%s has more than the limit of %d objects", key, maxObjects)
	}
	for _, object := range objects {
		if err == nil {
			err = r.check(name, object)
		}
	}
	return err
}

func (r *objectReader) check(file string, object *unstructured.Unstructured) error {
	id := install.ID(object)
	switch {
	case object.GetName() == "":
		return fmt.Errorf("%s: a %s has no metadata.name", file, object.GetKind())
	case object.GroupVersionKind().Version == "":
		return fmt.Errorf("%s: the %s has no valid apiVersion", file, object.GetName())
	case r.seen[id]:
		return fmt.Errorf("%s: the %s %s is in the workload twice", file, object.GetKind(), object.GetName())
	}
	r.seen[id] = true
	r.services.replaceURLs(object)
	variables := Variables{Services: map[string]string{}}
	for _, name := range r.services.Variables() {
		variables.Services[name] = ""
	}
	_, used, err := variables.Fill(object)
	r.cloud = r.cloud || used
	if err != nil {
		return fmt.Errorf("%s: %s %s: %w", file, object.GetKind(), object.GetName(), err)
	}
	return nil
}
