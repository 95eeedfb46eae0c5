package binaries

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
)

// CarriedName is the file name of the controller manager in a release's archive, where it lies beside telltale.
const CarriedName = "telltale-" + ControllerManager

// Carried returns the path of the release's controller manager if there is one, and if it works with the version's apiserver.
// Otherwise it returns "".
func (s Source) Carried(ctx context.Context) string {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil || s.os() != runtime.GOOS || s.arch() != runtime.GOARCH {
		return ""
	}
	return s.carriedIn(ctx, filepath.Dir(self))
}

func (s Source) carriedIn(ctx context.Context, dir string) string {
	path := filepath.Join(dir, CarriedName)
	mix := Mix{APIServer: s.Release(), ControllerManager: VersionOf(ctx, path)}
	if mix.ControllerManager == "" || mix.Check() != nil {
		return ""
	}
	return path
}
