package initialize

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Where projects keep things, as patterns of files, the most usual first.
var (
	installationPlaces = []string{
		"config/default/kustomization.y*ml", "bundle/manifests/*clusterserviceversion.y*ml", "package/crossplane.yaml",
		"chart/Chart.yaml", "charts/*/Chart.yaml", "helm*/Chart.yaml", "helm*/*/Chart.yaml", "deploy/*/Chart.yaml", "deploy/*/*/Chart.yaml",
		"kustomization.y*ml",
	}
	mainPlaces = []string{
		"cmd/main.go", "main.go", "cmd/manager/main.go", "cmd/operator/main.go", "cmd/controller/main.go", "cmd/provider/main.go",
		"cmd/*-controller/main.go", "cmd/*-operator/main.go", "cmd/*/main.go",
	}
	sampleFolders = []string{"config/samples", "examples", "example", "docs/examples"}
)

// withProject fills in the installation and the Go package from the project in the working directory, unless flags give them.
func (o Options) withProject(say func(string)) (_ Options, err error) {
	if len(o.Install) == 0 {
		dir, err := findFolder(installationPlaces)
		if err != nil {
			return o, fmt.Errorf("give the manifest, chart, kustomize folder or bundle with --install: %w", err)
		}
		o.Install = []string{dir}
		say("the installation is " + dir + "; --install gives another")
	}
	if o.Binary == "" && o.Image == "" {
		o.goPackage, err = findFolder(mainPlaces)
		if err != nil {
			return o, fmt.Errorf("give the operator with --binary or --image: %w", err)
		}
		say("the program is the Go package in " + o.goPackage + ", which each sweep builds; --binary or --image gives another")
	}
	return o, nil
}

// findFolder returns the folder of the file that the first matching pattern has.
func findFolder(patterns []string) (string, error) {
	for _, pattern := range patterns {
		switch files, _ := filepath.Glob(pattern); len(files) {
		case 0:
		case 1:
			return filepath.Dir(files[0]), nil
		default:
			return "", errors.New("this project has several, " + strings.Join(files, ", "))
		}
	}
	return "", errors.New("this folder has none in a usual place, such as " + strings.Replace(patterns[0], "y*ml", "yaml", 1))
}
