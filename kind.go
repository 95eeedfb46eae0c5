// Package telltale carries the files at the top of the repository that an installed command needs, since it has no
// checkout. The library for tests is in the harness package.
package telltale

import (
	"embed"
	"io/fs"
)

//go:embed kind-config.yaml fixtures/audit-policy.yaml
var kindFiles embed.FS

// KindFiles holds kind-config.yaml and the audit policy that it mounts, at their places in the repository.
func KindFiles() fs.FS { return kindFiles }
