package report

import (
	"errors"
	"fmt"
	"os"

	"github.com/gofrs/flock"
)

// ErrInUse is why a command may not have an output folder.
var ErrInUse = errors.New("another telltale is writing there: wait for it, or choose another --out")

// Claim creates an output folder, and keeps other commands out of it until release is called or the process ends. The lock
// is on the folder itself, so it leaves no file. A file system that has no such locks keeps nobody out.
func Claim(dir string) (release func(), err error) {
	if err := create(dir); err != nil {
		return nil, err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if locked, err := lock.TryLock(); !locked && err == nil {
		return nil, fmt.Errorf("the output folder %s is in use: %w", dir, ErrInUse)
	}
	return func() { _ = lock.Close() }, nil
}
