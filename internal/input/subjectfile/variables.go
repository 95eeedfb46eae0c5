package subjectfile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/telltale/telltale/internal/input/yamlfile"
)

const (
	varBinary     = "BINARY"
	varKubeconfig = "KUBECONFIG"
	varWorkDir    = "WORKDIR"
	varCertDir    = "CERT_DIR"
	varPort       = "PORT_"
)

var (
	namedVariables  = []string{varBinary, varKubeconfig, varWorkDir, varCertDir}
	portVariable    = regexp.MustCompile(`^PORT_[1-9][0-9]?$`)
	serviceVariable = regexp.MustCompile(`^SERVICE_[A-Z0-9_]+_URL$`)
	dollar          = regexp.MustCompile(`\$(\$|\{[^}\n]*\}?|\w+)`)
)

func isVariable(name string) bool {
	return slices.Contains(namedVariables, name) || portVariable.MatchString(name)
}

// Expand replaces each ${NAME} by its value and $$ by a dollar sign. Values are not expanded again. more names variables that
// a subject file does not have.
func Expand(text string, value func(name string) string, more ...string) (string, error) {
	var failure error
	expanded := dollar.ReplaceAllStringFunc(text, func(found string) string {
		if failure != nil {
			return ""
		}
		inner, braced := strings.CutPrefix(found[1:], "{")
		name, closed := strings.CutSuffix(inner, "}")
		switch {
		case found == "$$":
			return "$"
		case !braced && isVariable(name) && name != varKubeconfig: // that one is in the environment, for a script
			failure = fmt.Errorf("write ${%[1]s} for the variable, or $$%[1]s for the text", name)
		case !braced:
			return found
		case !closed:
			failure = errors.New("a ${ is not closed by }; write $$ for a dollar sign")
		case !isVariable(name) && !serviceVariable.MatchString(name) && !slices.Contains(more, name):
			failure = errors.New(yamlfile.Unknown("variable", name, slices.Concat(namedVariables, more, []string{varPort + "1", varPort + "2"})))
		default:
			return value(name)
		}
		return ""
	})
	return expanded, failure
}

// Binary is how a file refers to the program that --binary gives.
const Binary = "${" + varBinary + "}"

// Values are those of a file's variables, for one installation of its subject.
type Values struct {
	Kubeconfig, WorkDir, CertDir string
	// Ports has one port for each of PortNames.
	Ports []int
	// Services has the URL of each of a workload's services, by its variable.
	Services map[string]string
}

// CheckServices returns an error if the file uses the variable of a service that is not among the given ones.
func (f *File) CheckServices(known []string) error {
	for _, name := range f.variables() {
		if serviceVariable.MatchString(name) && !slices.Contains(known, name) {
			return fmt.Errorf("%s uses ${%s}, and only a workload with that service gives it a value", f.Source, name)
		}
	}
	return nil
}

// PortNames lists the ${PORT_n} that the file uses.
func (f *File) PortNames() []string {
	return slices.DeleteFunc(f.variables(), func(name string) bool { return !IsPort(name) })
}

// IsPort reports whether a variable is a ${PORT_n}.
func IsPort(name string) bool { return portVariable.MatchString(name) }

// Filler returns a function that replaces the variables in one of the file's texts.
func (f *File) Filler(v Values) func(text string) string {
	values := map[string]string{varBinary: f.Binary, varKubeconfig: v.Kubeconfig, varWorkDir: v.WorkDir, varCertDir: v.CertDir}
	if f.Image != "" { // only the image says what it stands for
		values[varBinary] = Binary
	}
	maps.Copy(values, v.Services)
	for i, name := range f.PortNames() {
		values[name] = strconv.Itoa(v.Ports[i])
	}
	return func(text string) string {
		text, _ = Expand(text, func(name string) string { return values[name] }) // Parse has checked it
		return text
	}
}
