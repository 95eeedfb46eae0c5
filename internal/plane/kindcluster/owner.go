package kindcluster

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A cluster has a folder of its name under the state folder, and its owner holds a lock there, which the kernel drops
// however the owner ends. The name begins with a digest of the host and the state folder. So of all the clusters that an
// engine has, which may be shared with other users and machines, we judge only those whose locks we can see.
const lockFile = "owner.lock"

var clusterName = regexp.MustCompile(`^telltale-[0-9a-f]{6}-[0-9a-f]{6}\b`)

// clusterOf returns the cluster that a node's or folder's name belongs to, or "" if telltale did not choose the name.
func clusterOf(name string) string { return clusterName.FindString(name) }

func namePrefix(stateDir string) string {
	host, _ := os.Hostname()
	digest := sha256.Sum256([]byte(host + "\x00" + stateDir))
	return fmt.Sprintf("telltale-%x-", digest[:3])
}

// claimNew deletes the clusters of runs that were killed, and takes a new name.
func claimNew(ctx context.Context, engine Engine, options Options) (*Cluster, error) {
	if err := os.MkdirAll(options.StateDir, 0o700); err != nil {
		return nil, err
	}
	// Without this lock, one run could mistake another's new folder for an abandoned one, just before its owner locks it.
	guard := flock.New(filepath.Join(options.StateDir, lockFile))
	if _, err := guard.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { _ = guard.Close() }()

	names, err := knownClusters(ctx, engine, options.StateDir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		abandoned, err := claim(engine, name, options)
		if errors.Is(err, errOwned) {
			continue
		}
		if err != nil {
			return nil, err
		}
		abandoned.say("kind: deleting cluster %s, which an earlier run left behind", name)
		if err := abandoned.Delete(); err != nil {
			return nil, err
		}
	}
	suffix := make([]byte, 3)
	_, _ = rand.Read(suffix)
	return claim(engine, fmt.Sprintf("%s%x", namePrefix(options.StateDir), suffix), options)
}

// knownClusters lists the clusters of this state folder that have a node or a folder.
func knownClusters(ctx context.Context, engine Engine, stateDir string) ([]string, error) {
	nodes, err := engine.run(ctx, nil, "ps", "--all", "--filter", "label=io.x-k8s.kind.cluster", "--format", "{{.Names}}")
	if err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(stateDir)
	if err != nil {
		return nil, err
	}
	candidates := strings.Fields(nodes)
	for _, folder := range folders {
		candidates = append(candidates, folder.Name())
	}
	var names []string
	for _, candidate := range candidates {
		if name := clusterOf(candidate); strings.HasPrefix(name, namePrefix(stateDir)) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

var errOwned = errors.New("the cluster belongs to a run that is still going")

func claim(engine Engine, name string, options Options) (*Cluster, error) {
	dir := filepath.Join(options.StateDir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, errOwned
	}
	return &Cluster{Name: name, Engine: engine, dir: dir, lock: lock, options: options}, nil
}
