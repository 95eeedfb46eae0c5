package subjectfile

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// APIVersion is the format version of subject and workload files.
const APIVersion = "telltale/v1"

// validator checks a decoded file, and reads in the files that it names.
type validator struct {
	*File
	*yamlfile.Document
}

func at(path ...string) []string { return path }

func (v validator) header() (err error) {
	if v.APIVersion != APIVersion {
		err = v.Errorf(at("apiVersion"), "apiVersion must be %s, not %q", APIVersion, v.APIVersion)
	}
	if v.Kind != "Subject" {
		err = errors.Join(err, v.Errorf(at("kind"), "kind must be Subject, not %q", v.Kind))
	}
	if problems := validation.IsDNS1123Subdomain(v.AnnotationPrefix); v.AnnotationPrefix != "" && len(problems) > 0 {
		err = errors.Join(err, v.Errorf(at("annotationPrefix"), "annotationPrefix must be a domain such as audit.k8s.io, not %q", v.AnnotationPrefix))
	}
	return err
}

func (v validator) suite(catalog Catalog) (err error) {
	suite, known := catalog[v.Suite]
	ids := suite.IDs
	if v.Suite != "" && !known {
		return v.Errorf(at("suite"), "%s", yamlfile.Unknown("suite", v.Suite, slices.Sorted(maps.Keys(catalog))))
	}
	for _, id := range slices.Sorted(maps.Keys(v.ExpectedFailures)) {
		if !slices.Contains(ids, id) {
			return v.Errorf(at("expectedFailures", id), "%s", yamlfile.Unknown("requirement id", id, ids))
		}
		if v.ExpectedFailures[id] == "" {
			v.ExpectedFailures[id] = "no reason given"
		}
	}
	return nil
}

func (v validator) process() error {
	for place, text := range v.texts {
		if _, err := Expand(text, func(string) string { return "" }); err != nil {
			return v.Errorf(place, "%v", err)
		}
	}
	if len(v.Command) > 0 && v.Command[0] == "" {
		return v.Errorf(at("command"), "the command's first item, the program, is empty")
	}
	for name := range v.Env {
		if err := CheckVariableName(name); err != nil {
			return v.Errorf(at("env", name), "%v", err)
		}
	}
	for i, name := range v.PassEnv {
		if err := CheckVariableName(name); err != nil {
			return v.Errorf(at("passEnv", fmt.Sprint(i)), "%v", err)
		}
	}
	for name := range v.Files {
		local := name
		if v.Deployed() {
			local = strings.TrimPrefix(name, "/")
		}
		if !filepath.IsLocal(local) || filepath.Clean(local) == "." {
			return v.Errorf(at("files", name), "the file %q must be a relative path inside ${WORKDIR}, or with install, image or inCluster an absolute one", name)
		}
	}
	for i, port := range v.FixedPorts {
		if len(validation.IsValidPortNum(port)) > 0 {
			return v.Errorf(at("fixedPorts", fmt.Sprint(i)), "%d is not a port: use 1 to 65535", port)
		}
	}
	if v.Webhook == nil {
		return nil
	}
	text, _ := Expand(v.Webhook.Port, func(name string) string {
		if strings.HasPrefix(name, varPort) {
			return "1"
		}
		return ""
	})
	if port, err := strconv.Atoi(text); err != nil || len(validation.IsValidPortNum(port)) > 0 {
		return v.Errorf(at("webhook", "port"), "the webhook's port must be a number or a variable such as ${PORT_1}, not %q", v.Webhook.Port)
	}
	if !strings.HasPrefix(v.Webhook.Path, "/") {
		return v.Errorf(at("webhook", "path"), "the webhook's path must begin with /")
	}
	return nil
}

// CheckVariableName says why a file cannot set or pass on an environment variable, if it cannot.
func CheckVariableName(name string) error {
	if name == "" || strings.ContainsAny(name, "=*\x00") {
		return fmt.Errorf("%q cannot be the name of an environment variable", name)
	}
	if name == varKubeconfig || name == "TMPDIR" {
		return fmt.Errorf("%s is always set by telltale, and cannot be changed", name)
	}
	return nil
}

func (v validator) crds() error {
	for i, path := range v.CRDPaths {
		crds, err := manifest.CRDs(v.Path(path))
		if err != nil {
			return v.Errorf(at("crds", fmt.Sprint(i)), "%v", err)
		}
		v.CRDs = append(v.CRDs, crds...)
	}
	return nil
}

func (v validator) rbac() error {
	if v.RBAC == nil {
		return nil
	}
	for i, rule := range v.RBAC.Rules {
		if len(rule.Verbs) == 0 || len(rule.NonResourceURLs) == 0 && (len(rule.APIGroups) == 0 || len(rule.Resources) == 0) {
			return v.Errorf(at("rbac", "rules", fmt.Sprint(i)), "a rule needs verbs, with either apiGroups and resources or nonResourceURLs")
		}
		v.Rules = append(v.Rules, rbacv1.PolicyRule(rule))
	}
	for i, path := range v.RBAC.Files {
		rules, err := clusterRules(v.Path(path))
		if err != nil {
			return v.Errorf(at("rbac", "files", fmt.Sprint(i)), "%v", err)
		}
		v.Rules = append(v.Rules, rules...)
	}
	if len(v.Rules) == 0 {
		return v.Errorf(at("rbac"), "rbac lists no rules; leave it out to run as cluster-admin")
	}
	return nil
}

func clusterRules(path string) (rules []rbacv1.PolicyRule, err error) {
	objects, err := manifest.Read(path)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		if object.GetKind() == "Role" {
			return nil, fmt.Errorf("%s holds the Role %s, but permissions are granted cluster-wide: name only files of ClusterRoles, and copy what else is needed into rules", path, object.GetName())
		}
	}
	roles, err := manifest.OfKind[rbacv1.ClusterRole](objects, "ClusterRole")
	if err == nil && len(roles) == 0 {
		err = fmt.Errorf("%s holds no ClusterRole", path)
	}
	for _, role := range roles {
		rules = append(rules, role.Rules...)
	}
	return rules, err
}
