package plane

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/telltale/telltale/internal/plane/binaries"
	"github.com/telltale/telltale/internal/plane/etcdproxy"
)

// savedRoles is a file in the cache with the default roles and bindings that one apiserver program wrote at its first
// start. Writing them takes a quarter of a start. Later planes have them in etcd beforehand, so the apiserver only
// reconciles them, as it does whenever a cluster restarts. The plane is the same with or without the file, so one that
// cannot be read or written is passed over.
type savedRoles string

// rolesOf is empty unless the roles depend on the program alone: flags change them, and a script may run anything.
func rolesOf(o Options) savedRoles {
	if !o.Stock || len(o.Flags) > 0 {
		return ""
	}
	build, buildErr := buildinfo.ReadFile(o.APIServer.Args[0])
	file, statErr := os.Stat(o.APIServer.Args[0])
	cache, err := binaries.CacheDir()
	if errors.Join(buildErr, statErr, err) != nil {
		return ""
	}
	identity := sha256.Sum256(fmt.Appendln(nil, build, file.Size(), file.ModTime().UnixNano()))
	return savedRoles(filepath.Join(cache, "roles", fmt.Sprintf("%x.gz", identity[:12])))
}

// load returns nothing if the file is missing, half written or damaged, which gzip's checksum shows.
func (s savedRoles) load() []*mvccpb.KeyValue {
	data, _ := os.ReadFile(string(s))
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(unzipped)
	}
	var stored etcdserverpb.RangeResponse
	if err != nil || proto.Unmarshal(data, &stored) != nil {
		return nil
	}
	return stored.Kvs
}

// save must be called before anything but the apiserver has used the plane.
func (s savedRoles) save(ctx context.Context, store *etcdproxy.Store) error {
	var stored etcdserverpb.RangeResponse
	for _, resource := range []string{"clusterroles", "clusterrolebindings", "roles", "rolebindings"} {
		objects, err := store.Stored(ctx, rbacv1.Resource(resource))
		if err != nil {
			return err
		}
		stored.Kvs = append(stored.Kvs, objects...)
	}
	data, err := proto.Marshal(&stored)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	zipped := gzip.NewWriter(&file)
	_, _ = zipped.Write(data) // a buffer takes everything
	_ = zipped.Close()
	if os.MkdirAll(filepath.Dir(string(s)), 0o755) == nil {
		_ = os.WriteFile(string(s), file.Bytes(), 0o600)
	}
	return nil
}
