package workload

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/telltale/telltale/internal/input/yamlfile"
)

// Variables are the values of those with which objects refer to the fake OpenStack and to services.
type Variables struct {
	AuthURL, Domain, Region, Project, Username, Password, ExternalNetwork string
	// Services has each service's URL, by its variable.
	Services map[string]string
}

// Other dollar signs are left alone: objects often hold scripts.
var variable = regexp.MustCompile(`\$\{(OPENSTACK_[^}\s]*\}?|SERVICE_\w+_URL\})`)

// Fill returns a copy of object with the variables in its text values replaced, and whether it had any of the fake OpenStack.
func (v Variables) Fill(object *unstructured.Unstructured) (filled *unstructured.Unstructured, cloud bool, err error) {
	values := map[string]string{
		"OPENSTACK_AUTH_URL": v.AuthURL, "OPENSTACK_DOMAIN": v.Domain, "OPENSTACK_REGION": v.Region, "OPENSTACK_PROJECT": v.Project,
		"OPENSTACK_USERNAME": v.Username, "OPENSTACK_PASSWORD": v.Password, "OPENSTACK_EXTERNAL_NETWORK": v.ExternalNetwork,
	}
	maps.Copy(values, v.Services)
	filled = object.DeepCopy()
	RewriteTexts(filled.Object, func(text string) any {
		return variable.ReplaceAllStringFunc(text, func(found string) string {
			name, closed := strings.CutSuffix(found[len("${"):], "}")
			value, known := values[name]
			ofCloud := strings.HasPrefix(name, "OPENSTACK_")
			cloud = cloud || ofCloud
			switch {
			case !ofCloud && len(v.Services) == 0:
				return found
			case !closed:
				err = errors.New("a ${OPENSTACK_ is not closed by }")
			case !known:
				err = errors.New(yamlfile.Unknown("variable", name, slices.Sorted(maps.Keys(values))))
			}
			return value
		})
	})
	return filled, cloud, err
}

// RewriteTexts changes each text in a JSON value, in place where it can.
func RewriteTexts(value any, change func(string) any) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		for i := range value {
			value[i] = RewriteTexts(value[i], change)
		}
	case map[string]any:
		for key := range value {
			value[key] = RewriteTexts(value[key], change)
		}
	}
	return value
}
