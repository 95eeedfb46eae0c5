package initialize

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/printable"
)

// advice is something that is likely to stop the sweep, with the lines to add.
type advice struct {
	text  string
	lines []string
}

var (
	// sweepVariable matches the variables that a sweep fills in. The group is a service's name.
	sweepVariable = regexp.MustCompile(`\$\{(?:OPENSTACK_\w+|SERVICE_(\w+)_URL)\}`)
	placeholder   = regexp.MustCompile(`\$[A-Z][A-Z0-9_]{2,}\b|\$\{[A-Za-z]\w*\}|^<[\w -]+>$|(?i)^(change|replace)[-_]?me$`)
)

func isOwn(m *install.Manifest, o *unstructured.Unstructured) bool {
	return m.CRD(o.GroupVersionKind().GroupKind()) != nil
}

// hasStatus reports whether an object's kind can have a status.
func hasStatus(m *install.Manifest, o *unstructured.Unstructured) bool {
	kind := o.GroupVersionKind()
	crd := m.CRD(kind.GroupKind())
	if crd == nil {
		typed, err := scheme.Scheme.New(kind)
		return err != nil || reflect.ValueOf(typed).Elem().FieldByName("Status").IsValid()
	}
	shipped, _ := apihelpers.GetSchemaForVersion(crd, kind.Version)
	if shipped == nil || shipped.OpenAPIV3Schema == nil {
		return true
	}
	status := shipped.OpenAPIV3Schema.Properties["status"] // a scaffolded one has no fields, so the apiserver drops whatever is written there
	return len(status.Properties) > 0 || status.AdditionalProperties != nil || ptr.Deref(status.XPreserveUnknownFields, false) || ptr.Deref(shipped.OpenAPIV3Schema.XPreserveUnknownFields, false)
}

// problemsOf returns what the objects name that the sweep will not have. present are all objects of the workload.
func problemsOf(m *install.Manifest, objects, present []*unstructured.Unstructured) (all []advice) {
	seen := map[string]bool{}
	add := func(cause string, a advice) {
		if !seen[cause] {
			seen[cause], all = true, append(all, a)
		}
	}
	for _, o := range objects {
		of := " of the " + o.GetKind() + " " + o.GetName()
		walk(o, func(field, key string, value any) {
			text, _ := value.(string)
			if strings.Contains(strings.TrimSpace(text), "\n") || key == "command" || key == "args" {
				return // a script or a file has variables and links of its own
			}
			for _, match := range sweepVariable.FindAllStringSubmatch(text, -1) {
				if match[1] != "" {
					add(match[0], advice{field + of + " uses " + match[0] + ". Add that service to " + workloadName + ":", serviceLines(match[1], "http")})
				}
			}
			if found := placeholder.FindString(sweepVariable.ReplaceAllString(text, "")); found != "" {
				add(found, advice{field + of + " has the placeholder " + found + ", which nothing fills in. Give it a value in the sample:", []string{key + ": VALUE"}})
			} else if address, err := url.Parse(text); err == nil && address.Scheme != "" && address.Host != "" && !isAPIServer(address.Hostname()) {
				add(address.Hostname(), outsideURL(field+of, address))
			}
		})
		for _, ref := range referencesIn(m, o) {
			if ref.isMissing(m, present) {
				add(ref.kind+"/"+ref.name, missingObject(m, ref, o))
			}
		}
	}
	return all
}

func isAPIServer(host string) bool { return strings.HasPrefix(host+".", "kubernetes.default.") }

// outsideURL shows only the URL's scheme and host, since the rest may have a password.
func outsideURL(place string, address *url.URL) advice {
	origin, protocol := address.Scheme+"://"+address.Host, strings.Replace(address.Scheme, "https", "http", 1)
	text := place + " names " + origin + ", which the operator cannot reach in a sweep. If it calls that, add a service in its place to " + workloadName + ":"
	replaced := origin
	if address.User != nil {
		replaced = address.Scheme + "://USER:PASSWORD@" + address.Host
	}
	return advice{text, append(serviceLines("backend", protocol), "    replaces: ["+quoted(replaced)+"]")}
}

func serviceLines(name, protocol string) []string {
	return []string{"services:", "  " + printable.Slug(name) + ":", `    command: [PROGRAM, "--listen=127.0.0.1:${PORT_1}"]`, "    url: " + protocol + "://127.0.0.1:${PORT_1}"}
}

func missingObject(m *install.Manifest, ref reference, o *unstructured.Unstructured) advice {
	a := advice{text: fmt.Sprintf("%s of the %s %s names the %s %s, which does not exist. Unless the operator makes it, save it in a file, and list that under given in %s:",
		ref.field, o.GetKind(), o.GetName(), ref.kind, ref.name, workloadName)}
	apiVersion, content := "API_VERSION", "spec: {}"
	switch entry := quoted(cmp.Or(ref.key, "KEY")) + ": VALUE"; ref.kind {
	case "Secret":
		apiVersion, content = "v1", "stringData: {"+entry+"}"
	case "ConfigMap":
		apiVersion, content = "v1", "data: {"+entry+"}"
	case "ServiceAccount":
		apiVersion, content = "v1", ""
	}
	for _, crd := range m.CRDs {
		version, err := apihelpers.GetCRDStorageVersion(crd)
		if err == nil && crd.Spec.Names.Kind == ref.kind && (apiVersion == "API_VERSION" || crd.Spec.Group == o.GroupVersionKind().Group) {
			apiVersion = crd.Spec.Group + "/" + version
		}
	}
	metadata := "name: " + string(printable.JSON(ref.name))
	if namespace := cmp.Or(ref.namespace, o.GetNamespace()); namespace != "" {
		metadata += ", namespace: " + string(printable.JSON(namespace))
	}
	a.lines = slices.DeleteFunc([]string{"apiVersion: " + apiVersion, "kind: " + ref.kind, "metadata: {" + metadata + "}", content}, func(line string) bool { return line == "" })
	return a
}

// adviceOnStatus says what to do if no object that the sweep will watch can have a status.
func adviceOnStatus(m *install.Manifest, applied []*unstructured.Unstructured) []advice {
	watched := slices.DeleteFunc(slices.Clone(applied), func(o *unstructured.Unstructured) bool { return !isOwn(m, o) })
	if len(watched) == 0 {
		watched = applied
	}
	if slices.ContainsFunc(watched, func(o *unstructured.Unstructured) bool { return hasStatus(m, o) }) {
		return nil
	}
	return []advice{{
		"the kind " + watched[0].GetKind() + " has no status, so the sweep cannot tell when it is done. If it only holds settings, list it under given, and apply an object that uses it. " +
			"Otherwise add this to " + workloadName + ", and the sweep goes by what the operator makes:",
		[]string{"done: true"},
	}}
}

// adviceOnCommand says what to do if a binary runs as a container that relies on its image's entrypoint.
func adviceOnCommand(file *subjectfile.File, programs map[string]string) (all []advice) {
	for _, c := range file.Manifest.Containers {
		if len(c.Command) > 0 || file.Image != "" {
			continue
		}
		a := advice{text: "the container " + c.String() + " has no command of its own, so the program gets only the container's args. If the image's ENTRYPOINT or CMD has more, use --image"}
		for _, program := range programs {
			if len(file.Manifest.Containers) > 1 {
				break // command is for a manifest with one program
			}
			words := []string{quoted(program), "ARGUMENT"}
			for _, arg := range c.Args {
				words = append(words, quoted(strings.ReplaceAll(arg, "$", "$$")))
			}
			a.text, a.lines = a.text+", or replace programs in "+subjectName+" by:", []string{"command: [" + strings.Join(words, ", ") + "]"}
		}
		all = append(all, a)
	}
	return all
}
