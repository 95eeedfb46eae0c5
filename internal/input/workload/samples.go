package workload

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/manifest"
)

// samples reads the files of the key samples. They are never created, so several may have one name. Objects of a kind that is not
// applied are passed over.
func (r reader) samples() error {
	f := r.file
	for i, name := range f.SamplePaths {
		objects, err := manifest.Read(Beside(r.Source, name))
		if err != nil {
			return r.Errorf(at("samples", fmt.Sprint(i)), "%v", err)
		}
		f.Samples = append(f.Samples, slices.DeleteFunc(objects, func(sample *unstructured.Unstructured) bool {
			return !slices.ContainsFunc(f.Apply, func(applied *unstructured.Unstructured) bool {
				return applied.GroupVersionKind() == sample.GroupVersionKind()
			})
		})...)
		if len(f.Samples) > maxObjects {
			return r.Errorf(at("samples"), "samples has more than the limit of %d objects", maxObjects)
		}
	}
	return nil
}
