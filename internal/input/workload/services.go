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
	"strconv"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

const (
	maxServices = 10
	workDir     = "WORKDIR"
)

// Service is a program that serves HTTP, and is started anew for each trial. Reader.Read makes its Dir absolute.
type Service struct {
	// Command is the program and its arguments.
	Command []string `yaml:"command,flow"`
	// Env is added to its environment.
	Env map[string]string `yaml:"env,omitempty,flow"`
	// PassEnv names the variables of telltale's own environment that it gets.
	PassEnv []string `yaml:"passEnv,omitempty,flow" json:",omitempty"`
	// URL is where it listens, such as http://127.0.0.1:${PORT_1}.
	URL string `yaml:"url"`
	// Setup lists commands that run once it answers.
	Setup [][]string `yaml:"setup,omitempty,flow"`
	// Dir is the folder in which its commands run. The default is that of this file.
	Dir string `yaml:"dir,omitempty"`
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

// PortNames lists the ${PORT_n} that the service uses.
func (s Service) PortNames() (names []string) {
	_, _ = s.Fill("", func(name string) int { // Parse has checked it
		names = append(names, name)
		return 0
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Fill returns the service with its variables replaced. port gives the value of a ${PORT_n}.
func (s Service) Fill(dir string, port func(name string) int) (filled Service, err error) {
	fill := func(text string) string {
		text, failure := subjectfile.Expand(text, func(name string) string {
			if subjectfile.IsPort(name) {
				return strconv.Itoa(port(name))
			} else if name != workDir {
				err = cmp.Or(err, errors.New(yamlfile.Unknown("variable", name, []string{"PORT_1", "PORT_2", workDir})))
			}
			return dir
		})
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
	const somePort = 99_999 // which no url has by itself
	filled, err := s.Fill("", func(string) int { return somePort })
	for _, variable := range s.PassEnv {
		err = cmp.Or(err, subjectfile.CheckVariableName(variable))
	}
	address, _ := url.Parse(filled.URL)
	switch {
	case !serviceName.MatchString(name):
		return errors.New("its name must be lower-case letters, digits and single dashes, and begin with a letter")
	case slices.ContainsFunc(append(filled.Setup, filled.Command), func(command []string) bool { return len(command) == 0 || command[0] == "" }):
		return errors.New("command, and each item of setup, must list a program and its arguments")
	case err == nil && (address == nil || address.Scheme != "http" || !slices.Contains([]string{"127.0.0.1", "localhost"}, address.Hostname()) || address.Port() != fmt.Sprint(somePort)):
		return fmt.Errorf("url must begin with http://127.0.0.1:${PORT_1}, since each trial has a service of its own on loopback, and not be %q", s.URL)
	}
	return err
}
