package selftest

import (
	"fmt"
	"slices"

	"github.com/telltale/telltale/fixtures"
	"github.com/telltale/telltale/internal/conformance"
	"github.com/telltale/telltale/internal/input/yamlfile"
)

// List is the ways in which one suite's reference can be run.
type List struct {
	Defects  []Defect  `yaml:"defects"`
	Variants []Variant `yaml:"variants"`
}

// Defect is a deliberate bug, which the reference's flag --defect switches on.
type Defect struct {
	Name string `yaml:"name"`
	What string `yaml:"what"`
	// CaughtBy are the ids of the requirements, or of a sweep's findings, that must each fail.
	CaughtBy []string `yaml:"caughtBy"`
	// Workload is set for a defect that a sweep is to find, and Focus selects the trials that are run.
	Workload string   `yaml:"workload"`
	Focus    []string `yaml:"focus"`
}

// Variant is another correct behaviour, which the reference's flag --variant switches on.
type Variant struct {
	Name string `yaml:"name"`
	What string `yaml:"what"`
	// AnnotationPrefix is what the variant's subject file declares, if it differs.
	AnnotationPrefix string `yaml:"annotationPrefix"`
}

// Load reads a suite's list.
func Load(suite *conformance.Suite) (*List, error) {
	data, err := fixtures.Selftest(suite.Name)
	if err != nil {
		return nil, err
	}
	list := &List{}
	document, err := yamlfile.Decode("fixtures/selftest/"+suite.Name+".yaml", "", data, list)
	if err != nil {
		return nil, err
	}
	ids := conformance.Catalog([]conformance.Suite{*suite})[suite.Name].IDs
	for i, defect := range list.Defects {
		place := []string{"defects", fmt.Sprint(i), "caughtBy"}
		if len(defect.CaughtBy) == 0 {
			return nil, document.Errorf(place, "no requirement is to catch %s", defect.Name)
		}
		for _, id := range defect.CaughtBy {
			if !slices.Contains(ids, id) {
				return nil, document.Errorf(place, "%s", yamlfile.Unknown("requirement id", id, ids))
			}
		}
	}
	return list, nil
}

// DefectsFor returns the defects that a requirement must catch.
func (l *List) DefectsFor(id string) []Defect {
	return slices.DeleteFunc(slices.Clone(l.Defects), func(d Defect) bool { return !slices.Contains(d.CaughtBy, id) })
}
