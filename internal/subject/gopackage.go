package subject

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/process/scratch"
	"github.com/telltale/telltale/internal/process/supervise"
)

// BuiltProgram returns where the program of a Go package's folder is built. It stays in the cache, so that go build can see that it is
// up to date. Its name is that of a folder such as cmd/operator, and otherwise manager, since a container is chosen by that name.
func BuiltProgram(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	name, digest := "manager", sha256.Sum256([]byte(dir))
	if filepath.Base(filepath.Dir(dir)) == "cmd" {
		name = filepath.Base(dir)
	}
	cache, err := binaries.CacheDir()
	return filepath.Join(cache, "subjects", fmt.Sprintf("%x", digest[:8]), name), err
}

// BuildPackage builds the subject's Go package into its Binary, if it has a package that is not built yet.
func BuildPackage(ctx context.Context, f *subjectfile.File, source binaries.Source) error {
	if f.GoPackage == "" {
		return nil
	}
	dir := f.Path(f.GoPackage)
	if source.Progress != nil {
		source.Progress("building " + dir)
	}
	if err := goBuild(ctx, dir, f.Binary); err != nil {
		return fmt.Errorf("building the goPackage of %s, or give --binary: %w", f.Source, err)
	}
	f.GoPackage = ""
	return nil
}

func goBuild(ctx context.Context, dir, program string) error {
	goPath, err := binaries.Go()
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	temporary, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { _ = temporary.Remove() }() // the next run removes what is left
	process, err := supervise.Start(temporary.Path, supervise.Command{
		// With a stamp, a commit or a new file would change the program, and no sweep could be resumed after it.
		Args: []string{goPath, "build", "-buildvcs=false", "-o", program, "."},
		Dir:  dir, Env: append(os.Environ(), "GOOS=", "GOARCH=", "GOTMPDIR="+temporary.Path),
	})
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		process.Kill()
		return context.Cause(ctx)
	case <-process.Done():
	}
	if process.Exit() != (supervise.Exit{}) {
		return fmt.Errorf("go build %s", process.ExitSummary())
	}
	return nil
}
