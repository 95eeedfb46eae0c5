package binaries

import (
	"fmt"
	"os"
)

// fallbackFile, in the cache of the default version, names the version that envtest's index offered in its place.
const fallbackFile = "fallback"

// notOfferedError says that envtest's index lacks a version.
type notOfferedError struct {
	version, platform string
	// newest is the newest supported minor version that the index has for the platform, if any.
	newest string
}

func (e notOfferedError) Error() string {
	return fmt.Sprintf("envtest's index has no Kubernetes %s for %s", e.version, e.platform)
}

// WithFallback sets an empty Version to the one that an earlier run has downloaded in place of the default. So all programs of a
// plane have the same version, and later runs need no network. Once the cache has the default's apiserver, the default holds again.
func (s Source) WithFallback() Source {
	c, err := s.cache()
	if err != nil || s.Version != "" || s.AssetsDir() != "" || Executable(c.path(APIServer)) == nil {
		return s
	}
	if minor, _ := os.ReadFile(c.path(fallbackFile)); patches[string(minor)] != "" {
		s.Version = string(minor)
	}
	return s
}
