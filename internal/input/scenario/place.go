package scenario

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/telltale/telltale/internal/input/workload"
)

// Place is where something stands in a file.
type Place struct {
	File *File
	path []string
}

// Place returns the place of a path of keys and indexes.
func (f *File) Place(path ...string) Place { return Place{f, path} }

// PlaceOf returns the place of a requirement, by its index.
func (f *File) PlaceOf(requirement int) Place {
	return f.Place("requirements", fmt.Sprint(requirement))
}

// At returns a place inside this one.
func (p Place) At(more ...string) Place { return Place{p.File, slices.Concat(p.path, more)} }

// Key is the last key of the place's path.
func (p Place) Key() string { return p.path[len(p.path)-1] }

// Errorf returns an error with the file, the line and the column.
func (p Place) Errorf(format string, args ...any) error {
	return p.File.reader.Errorf(p.path, format, args...)
}

// Decode fills what into points to from the node that stands at the place.
func (p Place) Decode(node *yaml.Node, what string, into any) error {
	return p.File.reader.DecodeNode(node, what, into)
}

// Path makes a path that the file names relative to the working directory.
func (p Place) Path(name string) string { return workload.Beside(p.File.reader.Source, name) }

// RefuseTag returns an error if the condition at the place begins with a ! that is not quoted.
func (p Place) RefuseTag() error {
	if p.File.reader.Tagged(p.path) {
		return p.Errorf("%s begins with a !, which YAML would drop: put the condition in single quotes", p.Key())
	}
	return nil
}
