package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

const (
	maxServices = 10
	maxPorts    = 20
)

// The variables of a service, besides its ports.
const (
	WorkDir            = "WORKDIR"
	APIServerURL       = "APISERVER_URL"
	APIServerCAFile    = "APISERVER_CA_FILE"
	APIServerTokenFile = "APISERVER_TOKEN_FILE"
)

// Service is a program that the subject calls, and is started anew for each trial. Reader.Read makes its Dir absolute.
type Service struct {
	// Command is the program and its arguments.
	Command []string `yaml:"command,flow"`
	// Env is added to its environment.
	Env map[string]string `yaml:"env,omitempty,flow"`
	// PassEnv names the variables of telltale's own environment that it gets.
	PassEnv []string `yaml:"passEnv,omitempty,flow" json:",omitempty"`
	// URL is where it listens, such as http://127.0.0.1:${PORT_1}. With any other scheme, its connections are carried as they are.
	URL string `yaml:"url"`
	// Setup lists commands that run once it answers.
	Setup [][]string `yaml:"setup,omitempty,flow"`
	// Dir is the folder in which its commands run. The default is that of this file.
	Dir string `yaml:"dir,omitempty"`
	// Replaces lists URLs that lead to it in the objects of this file, such as https://vault.example.com:8200.
	Replaces []string `yaml:"replaces,omitempty,flow" json:",omitempty"`
	// Pods are those that it stands for. Their addresses, and those of their Services, lead to it.
	Pods *ServedPods `yaml:"pods,omitempty,flow" json:",omitempty"`
}

// ServedPods are the pods that a service stands for.
type ServedPods struct {
	// Name is a pattern, in which * stands for anything. The default matches all pods.
	Name string `yaml:"name,omitempty"`
	// Ports are those that the subject calls, of the pods or of their Services.
	Ports []int `yaml:"ports"`
}

// Has reports whether a port of a pod is among them.
func (s ServedPods) Has(pod string, port int) bool {
	return matches(s.Name, pod) && slices.Contains(s.Ports, port)
}

// Services are a workload's, by name.
type Services map[string]Service

// Names lists them in order.
func (all Services) Names() []string { return slices.Sorted(maps.Keys(all)) }

// Variables lists the variables that stand for their URLs.
func (all Services) Variables() (variables []string) {
	for _, name := range all.Names() {
		variables = append(variables, ServiceVariable(name))
	}
	return variables
}

// ServiceVariable is the variable that stands for a service's URL.
func ServiceVariable(name string) string {
	return "SERVICE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_URL"
}

// OverTCP reports whether the service's calls are carried as they are, and not read as HTTP.
func (s Service) OverTCP() bool { return s.URL != "" && !strings.HasPrefix(s.URL, "http://") }

// Uses lists the variables that the service uses.
func (s Service) Uses() (names []string) {
	_, _ = s.Fill(func(name string) string { // Parse has checked it
		names = append(names, name)
		return ""
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Fill returns the service with its variables replaced.
func (s Service) Fill(value func(name string) string) (filled Service, err error) {
	named := []string{WorkDir, APIServerURL, APIServerCAFile, APIServerTokenFile}
	fill := func(text string) string {
		text, failure := subjectfile.Expand(text, func(name string) string {
			if !subjectfile.IsPort(name) && !slices.Contains(named, name) {
				err = cmp.Or(err, errors.New(yamlfile.Unknown("variable", name, append([]string{"PORT_1", "PORT_2"}, named...))))
			}
			return value(name)
		}, named...)
		err = cmp.Or(err, failure)
		return text
	}
	fillAll := func(texts []string) (all []string) {
		for _, text := range texts {
			all = append(all, fill(text))
		}
		return all
	}
	filled = Service{Command: fillAll(s.Command), URL: fill(s.URL), Env: map[string]string{}, PassEnv: s.PassEnv, Dir: s.Dir}
	for name, value := range s.Env {
		filled.Env[name] = fill(value)
	}
	for _, command := range s.Setup {
		filled.Setup = append(filled.Setup, fillAll(command))
	}
	return filled, err
}

var serviceName = regexp.MustCompile(`^[a-z][a-z0-9]{0,30}(-[a-z0-9]{1,30}){0,3}$`)

func (r Reader) services() error {
	if len(r.Services) > maxServices {
		return r.Errorf(at("services"), "services has more than the limit of %d", maxServices)
	}
	source, err := filepath.Abs(r.Source)
	for _, name := range r.Services.Names() {
		s := r.Services[name]
		s.Dir = Beside(source, s.Dir)
		r.Services[name] = s
		if failure := s.check(name); failure != nil {
			err = errors.Join(err, r.Errorf(at("services", name), "the service %s: %v", name, failure))
		}
	}
	return err
}

func (s Service) check(name string) error {
	const somePort = "99999" // which no url has by itself
	filled, err := s.Fill(func(name string) string {
		if subjectfile.IsPort(name) {
			return somePort
		}
		return ""
	})
	for _, text := range s.Replaces {
		if replaced, _ := url.Parse(text); replaced == nil || replaced.Scheme == "" || replaced.Host == "" {
			err = cmp.Or(err, fmt.Errorf("replaces must list URLs such as https://vault.example.com:8200, and not %q", text))
		}
	}
	for _, variable := range s.PassEnv {
		err = cmp.Or(err, subjectfile.CheckVariableName(variable))
	}
	address, _ := url.Parse(filled.URL)
	switch {
	case !serviceName.MatchString(name):
		return errors.New("its name must be lower-case letters, digits and single dashes, and begin with a letter")
	case slices.ContainsFunc(append(filled.Setup, filled.Command), func(command []string) bool { return len(command) == 0 || command[0] == "" }):
		return errors.New("command, and each item of setup, must list a program and its arguments")
	case s.Pods != nil && (len(s.Pods.Ports) == 0 || len(s.Pods.Ports) > maxPorts || slices.Min(s.Pods.Ports) < 1 || slices.Max(s.Pods.Ports) > 65535):
		return fmt.Errorf("pods must list the ports that the subject calls: up to %d, each from 1 to 65535", maxPorts)
	case err == nil && (address == nil || address.Scheme == "" || !slices.Contains([]string{"127.0.0.1", "localhost"}, address.Hostname()) || address.Port() != somePort):
		return fmt.Errorf("url must begin with http://127.0.0.1:${PORT_1}, or the same with another scheme, since each trial has a service of its own on loopback, and not be %q", s.URL)
	}
	return err
}
