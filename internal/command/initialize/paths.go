package initialize

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/telltale/telltale/internal/input/manifest"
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
// or a file outside the repository.
func (p *paths) copyExternal(flag string, files []string) (lasting []string) {
	for i, file := range files {
		info, err := os.Stat(file)
		whole := p.absolute(file)
		descriptor := strings.HasPrefix(whole, "/proc/") || strings.HasPrefix(whole, "/dev/fd/") || whole == "/dev/stdin"
		if err == nil && (descriptor || !info.IsDir() && !info.Mode().IsRegular() || p.outside(whole)) {
			file = p.copy(file, fmt.Sprintf("%s-%d.yaml", flag, i+1))
		}
		lasting = append(lasting, file)
	}
	return lasting
}

func (p *paths) copy(file, name string) string {
	objects, err := manifest.Read(file)
	if err == nil && len(objects) == 0 {
		err = fmt.Errorf("%s holds no object", file)
	}
	var text strings.Builder
	for _, o := range objects {
		document, _ := yaml.Marshal(o.Object) // it has just been decoded
		text.WriteString("---\n" + string(document))
	}
	p.copies[name] = text.String()
	p.notes = append(p.notes, fmt.Sprintf("a clone would not have %s, so %s is a copy of it; look for Secrets there before you commit it", file, name))
	p.err = cmp.Or(p.err, err, os.WriteFile(filepath.Join(p.temporary, name), []byte(p.copies[name]), 0o600))
	return filepath.Join(p.temporary, name)
}

// ofFile returns a file's path from the folder of the new files.
func (p *paths) ofFile(file string) string {
	if filepath.Dir(file) == p.temporary {
		return filepath.Base(file)
	}
	relative, err := filepath.Rel(p.dir, p.absolute(file))
	p.err = cmp.Or(p.err, err)
	return relative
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
