package otherspec

import (
	"encoding/base64"
	"maps"
	"slices"

	"github.com/go-openapi/jsonpointer"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

const (
	// maxKeys is how many values of one given object are changed.
	maxKeys = 3
	// otherSecret is no part of any other value, which would otherwise count as a leak.
	otherSecret = "Zk3-changed-7Qw9-credential"
)

// dataChanges gives other values to the first keys of a given ConfigMap or Secret.
func dataChanges(given *unstructured.Unstructured) (changes []record.SpecChange) {
	kind := given.GetKind()
	if given.GetAPIVersion() != "v1" || kind != "ConfigMap" && kind != "Secret" {
		return nil
	}
	for _, part := range []string{"data", "stringData"} {
		data, _, _ := unstructured.NestedStringMap(given.Object, part)
		for _, key := range slices.Sorted(maps.Keys(data)) {
			now, value := data[key], OtherText
			if kind == "Secret" {
				value = otherSecret
			}
			if kind == "Secret" && part == "data" {
				decoded, _ := base64.StdEncoding.DecodeString(now) // the apiserver refuses what cannot be decoded
				now, value = string(decoded), base64.StdEncoding.EncodeToString([]byte(value))
			}
			if len(changes) < maxKeys && len(addressesIn(map[string]any{key: now})) == 0 {
				patch := []operation{{"replace", "/" + part + "/" + jsonpointer.Escape(key), value}}
				changes = append(changes, record.SpecChange{
					Object: patternOf(given), Patch: string(printable.JSON(patch)), Field: kind + " " + given.GetName() + " " + key, How: "changed",
					Given: true, Rank: 1 + perEarlierChange*len(changes),
				})
			}
		}
	}
	return changes
}
