package initialize

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/engine"
	"github.com/telltale/telltale/internal/input/install"
	"github.com/telltale/telltale/internal/input/manifest"
	"github.com/telltale/telltale/internal/input/subjectfile"
)

// paths works out how the new files name others, so that they also work in another clone of the repository.
type paths struct {
	// dir is the folder of the new files, and repository the Git work tree around it, or "". Neither has a link in it.
	dir, repository string
	// temporary holds the copies until all has been checked.
	temporary string
	// copies has the content of each file that is to be saved beside the new ones, by its name.
	copies map[string]string
	// notes are for the user, and err is the first thing that went wrong.
	notes []string
	err   error
}

func newPaths(dir, temporary string) (*paths, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &paths{dir: followLinks(dir), temporary: temporary, copies: map[string]string{}}
	for root := p.dir; p.repository == "" && root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			p.repository = root
		}
	}
	return p, nil
}

// copyExternal returns the files of a flag. It substitutes a copy for each file that a clone of the repository would lack: a pipe,
// or a file outside the repository. A chart or the like is not copied, since the copy would go stale.
func (p *paths) copyExternal(flag string, files []string) (lasting []string) {
	for i, file := range files {
		_, err := os.Stat(file)
		outside := err == nil && p.outside(p.absolute(file))
		if outside && install.NeedsRendering(file) {
			p.notes = append(p.notes, file+" is outside the repository: in another clone, give the sweep --install")
		} else if outside || engine.IsPiped(file) {
			name := fmt.Sprintf("%s-%d.yaml", flag, i+1)
			p.notes = append(p.notes, fmt.Sprintf("a clone would not have --%s %s, so %s is a copy of it; look for Secrets there before you commit it", flag, file, name))
			content, err := contentOf(file)
			p.err = cmp.Or(p.err, err)
			file = p.save(name, content)
		}
		lasting = append(lasting, file)
	}
	return lasting
}

// contentOf returns the content of a file or a pipe, or the objects of a folder as one file.
func contentOf(file string) (string, error) {
	if info, err := os.Stat(file); err != nil || !info.IsDir() {
		data, err := engine.ReadInput(file)
		return string(data), err
	}
	objects, err := manifest.Read(file)
	return asYAML(objects...), err
}

func asYAML(objects ...*unstructured.Unstructured) string {
	var text strings.Builder
	for _, o := range objects {
		document, _ := yaml.Marshal(o.Object) // it has just been decoded
		text.WriteString("---\n" + string(document))
	}
	return text.String()
}

func (p *paths) note(text string) { p.notes = append(p.notes, text) }

// describe names a sample's file for the user.
func (p *paths) describe(file string) string {
	if filepath.Dir(file) == p.temporary {
		return filepath.Base(file) + ", from the bundle's alm-examples"
	}
	return file
}

// save makes a temporary file, and returns its path. It is copied beside the new files if they name it.
func (p *paths) save(name, content string) string {
	p.err = cmp.Or(p.err, os.WriteFile(filepath.Join(p.temporary, name), []byte(content), 0o600))
	return filepath.Join(p.temporary, name)
}

// ofFile returns a file's path from the folder of the new files.
func (p *paths) ofFile(file string) string {
	if filepath.Dir(file) == p.temporary {
		content, err := os.ReadFile(file)
		p.copies[filepath.Base(file)], p.err = string(content), cmp.Or(p.err, err)
		return filepath.Base(file)
	}
	relative, err := filepath.Rel(p.dir, p.absolute(file))
	p.err = cmp.Or(p.err, err)
	return relative
}

// ofPrograms returns the subject file's programs. ${BINARY} stays if it stands for an image or a Go package.
func (p *paths) ofPrograms(file *subjectfile.File) map[string]string {
	if file.Image != "" || file.GoPackage != "" {
		return file.Programs
	}
	programs := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(file.Programs)) {
		path := p.ofProgram(strings.Replace(file.Programs[name], subjectfile.Binary, file.Binary, 1))
		programs[name] = strings.ReplaceAll(path, "$", "$$")
	}
	return programs
}

// ofProgram returns the bare name of a program that is installed on PATH, and otherwise its path.
func (p *paths) ofProgram(program string) string {
	whole, name := p.absolute(program), filepath.Base(program)
	onPath, err := exec.LookPath(name)
	switch {
	case err == nil && p.absolute(onPath) == whole && !within(cmp.Or(p.repository, p.dir), whole):
		return name
	case p.outside(whole):
		p.notes = append(p.notes, whole+" is outside the repository: in another clone, give the sweep --binary")
		return whole
	case within(p.dir, whole):
		return "./" + p.ofFile(program) // or it would be looked for on PATH
	}
	return p.ofFile(program)
}

// ofImage returns a registry's reference as it is, and otherwise the image's path.
func (p *paths) ofImage(ref subjectfile.ImageRef) string {
	switch {
	case ref.Path == "":
	case p.outside(p.absolute(ref.Path)):
		p.notes = append(p.notes, ref.Path+" is outside the repository: in another clone, give the sweep --image")
	default:
		ref.Path = p.ofFile(ref.Path)
	}
	return ref.String()
}

func (p *paths) outside(whole string) bool { return p.repository != "" && !within(p.repository, whole) }

// absolute resolves the symbolic links among a file's folders, because ".." is relative to a folder's real location.
func (p *paths) absolute(file string) string {
	whole, err := filepath.Abs(file)
	p.err = cmp.Or(p.err, err)
	return filepath.Join(followLinks(filepath.Dir(whole)), filepath.Base(whole))
}

func within(dir, file string) bool {
	relative, err := filepath.Rel(dir, file)
	return err == nil && filepath.IsLocal(relative)
}

// followLinks returns a folder's path without links, as far as it exists.
func followLinks(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return filepath.Join(followLinks(filepath.Dir(dir)), filepath.Base(dir))
}
