package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/printable"
)

// The limits of flags.
const (
	maxProcs  = 64
	minFactor = 0.01
	maxFactor = 1000
)

// Common are the flags of every command that starts workers.
type Common struct {
	Source binaries.Source
	Procs  int
	Factor float64
	Out    string
	// Unannotated suppresses CI annotations for failures, for runs in which failures are expected.
	Unannotated bool
}

// Check refuses flags that are out of range.
func (o Common) Check() error {
	switch {
	case o.Procs < 1 || o.Procs > maxProcs:
		return fmt.Errorf("--procs must be from 1 to %d, not %d", maxProcs, o.Procs)
	case o.Factor >= minFactor && o.Factor <= maxFactor: // not so for NaN
	default:
		return fmt.Errorf("--timeout-factor must be from %v to %v, not %v", minFactor, maxFactor, o.Factor)
	}
	if o.Out == "" {
		return errors.New("--out must name a folder")
	}
	return o.Source.Check()
}

// RerunFlags are the flags that a command needs to run in the same way again.
func (o Common) RerunFlags() (flags []string) {
	flags = AppendFlag(flags, "--assets", o.Source.Assets, "")
	flags = AppendFlag(flags, "--kubernetes", o.Source.Version, "")
	flags = AppendFlag(flags, "--timeout-factor", fmt.Sprint(o.Factor), "1")
	if o.Source.Offline {
		flags = append(flags, "--offline")
	}
	return flags
}

// Alone appends to a command the flags that select one result and keep its reports apart from those in out.
func Alone(command []string, out, focus string) []string {
	return append(slices.Clip(command), "--out", filepath.Join(out, "again", printable.Slug(focus)), "--focus", focus)
}

// AppendFlag adds a flag to a command line, unless it has its usual value.
func AppendFlag(flags []string, name, value, usual string) []string {
	if value == usual {
		return flags
	}
	return append(flags, name, value)
}

// Program is how the user called telltale, if that is short and so would work again; otherwise its plain name.
func Program() string {
	if filepath.IsAbs(os.Args[0]) {
		return "telltale"
	}
	return os.Args[0]
}

// version is set by the linker in a release.
var version string

// Version is telltale's own version.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
