package isolate

import (
	"fmt"
	"os"
	"path"
	"strings"
	"syscall"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// ResolveIn follows the symbolic links in a path as a program would whose root is the folder root, so none leads out of that. The
// result begins with a slash, which stands for root. It need not exist.
func ResolveIn(root, name string) (string, error) {
	resolved, links := "/", 0
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(resolved, part)
		target, noLink := os.Readlink(root + next)
		if noLink != nil {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", fmt.Errorf("%s: %w", name, syscall.ELOOP)
		}
		if path.IsAbs(target) {
			resolved = "/"
		}
		rest = target + "/" + rest
	}
	return resolved, nil
}
