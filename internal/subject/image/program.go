package image

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/process/isolate"
)

// DefaultPath is what container runtimes set PATH to, if the image does not.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// LookPath finds a program of an image by its bare name. It returns a name with a slash as it is, since that may lie in a volume.
func LookPath(image *subjectfile.Image, name, searchPath string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	for dir := range strings.SplitSeq(searchPath, ":") {
		program := path.Join("/", dir, name)
		resolved, err := isolate.ResolveIn(image.Root, program)
		if err != nil {
			continue
		}
		if info, err := os.Stat(image.Root + resolved); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return program, nil
		}
	}
	return "", fmt.Errorf("the image has no program %q on its PATH, %s", name, searchPath)
}

// Account is whom a container runs as.
type Account struct {
	UID, GID int
	Home     string
}

// LookUser resolves USER or USER:GROUP, each a name or a number, with an image's own /etc/passwd and /etc/group. No user means root.
func LookUser(image *subjectfile.Image, text string) (Account, error) {
	user, group, _ := strings.Cut(text, ":")
	user = cmp.Or(user, "0")
	home, primaryGroup := "", ""
	if fields := lookUp(image, "/etc/passwd", user); len(fields) > 5 {
		user, primaryGroup, home = fields[2], fields[3], fields[5]
	}
	if fields := lookUp(image, "/etc/group", group); group != "" && fields != nil {
		group = fields[2]
	}
	uid, userErr := strconv.ParseUint(user, 10, 31)
	gid, groupErr := strconv.ParseUint(cmp.Or(group, primaryGroup, "0"), 10, 31)
	if userErr != nil || groupErr != nil {
		return Account{}, fmt.Errorf("the image's user is %q, which its /etc/passwd and /etc/group do not have", text)
	}
	return Account{UID: int(uid), GID: int(gid), Home: cmp.Or(home, "/")}, nil
}

// lookUp returns the fields of the line in /etc/passwd or /etc/group that has a name or a number.
func lookUp(image *subjectfile.Image, file, key string) []string {
	resolved, err := isolate.ResolveIn(image.Root, file)
	if err != nil {
		return nil
	}
	content, _ := os.ReadFile(image.Root + resolved) // an image need not have it
	for line := range strings.Lines(string(content)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) > 2 && (fields[0] == key || fields[2] == key) {
			return fields
		}
	}
	return nil
}
