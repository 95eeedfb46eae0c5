// Package environment gives a program a small environment and a home of its own, as a pod would. Nothing of the user's shell
// reaches it but what finds its interpreter and libraries. docs/subjects.md states the same lists.
package environment

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// toolchainVariable matches the variables that say where an interpreter, its version and its libraries are.
var toolchainVariable = regexp.MustCompile(`^((DY)?LD_LIBRARY_PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME|USERBASE)|NODE_PATH|JAVA_HOME|CLASSPATH|` +
	`GEM_(HOME|PATH)|PERL5LIB|DOTNET_ROOT|GO(ROOT|PATH|CACHE|MODCACHE|TOOLCHAIN)|` +
	`(PYENV|RBENV|NODENV|GOENV|JENV|ASDF|MISE|VOLTA|RUSTUP)_(\w+_)?(ROOT|HOME|DIR|VERSION|TOOLCHAIN))$`)

// toolchainPaths are the places in a user's home where interpreters, their packages and the choice of a version are kept.
var toolchainPaths = []string{
	".tool-versions", ".config/mise", ".local/state/mise", ".volta", ".rustup", ".local/lib", "Library/Python", ".local/share/uv/python",
	".cache/pypoetry/virtualenvs", ".local/share/virtualenvs", ".gem/ruby", ".local/share/gem/ruby", "go/pkg/mod", ".cache/go-build", "Library/Caches/go-build",
}

// Minimal returns the variables that every program gets.
func Minimal(home, tmp string) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + tmp, "LANG=C.UTF-8"}
}

// ForUserProgram returns the environment of a subject or a service, and sets up its home folder. passed names more of telltale's own
// variables that it is to have. Where a name occurs twice, the later one counts.
func ForUserProgram(home, tmp string, passed []string) ([]string, error) {
	env := Minimal(home, tmp)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); toolchainVariable.MatchString(name) || slices.Contains(passed, name) {
			env = append(env, variable)
		}
	}
	return env, errors.Join(os.MkdirAll(home, 0o700), linkToolchains(home))
}

// linkToolchains makes the user's interpreters appear in a private home, where version managers look for them.
func linkToolchains(home string) (err error) {
	userHome := os.Getenv("HOME")
	if userHome == "" {
		return nil
	}
	for _, name := range append(versionManagers(userHome), toolchainPaths...) {
		source, link := filepath.Join(userHome, name), filepath.Join(home, name)
		_, sourceErr := os.Stat(source)
		if _, linkErr := os.Lstat(link); sourceErr == nil && linkErr != nil {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(source, link))
		}
	}
	return err
}

// versionManagers returns their folders, relative to the user's home. A version manager is known by the folder shims that it puts on PATH.
func versionManagers(userHome string) (names []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		name, err := filepath.Rel(userHome, filepath.Dir(filepath.Clean(dir)))
		if err == nil && filepath.Base(dir) == "shims" && filepath.IsLocal(name) && name != "." {
			names = append(names, name)
		}
	}
	slices.Sort(names) // a folder before those inside it
	return names
}
