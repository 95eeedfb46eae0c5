package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

//go:embed keystone.py
var keystoneScript string

const keystoneConfig = `[DEFAULT]
use_stderr = true
[database]
connection = sqlite:///%[1]s/keystone.db
[fernet_tokens]
key_repository = %[1]s/keys
[fernet_receipts]
key_repository = %[1]s/keys
[identity]
password_hash_rounds = 4
[security_compliance]
lockout_failure_attempts = %[2]d
password_expires_days = 90
`

func (k *installation) startKeystone(ctx context.Context) (*cloud, error) {
	config, shortLived := filepath.Join(k.dir, "keystone.conf"), filepath.Join(k.dir, "hasty.conf")
	settings := fmt.Sprintf(keystoneConfig, k.dir, lockoutAttempts)
	for path, text := range map[string]string{config: settings, shortLived: settings + "[token]\nexpiration = 2\n"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	if err := k.sql(ctx, "pragma journal_mode=wal"); err != nil {
		return nil, err
	}
	for _, step := range [][]string{
		{"db_sync"},
		{"fernet_setup", "--keystone-user", strconv.Itoa(os.Getuid()), "--keystone-group", strconv.Itoa(os.Getgid())},
		{"bootstrap", "--bootstrap-password", password, "--bootstrap-region-id", "RegionOne"},
	} {
		if err := command(ctx, "keystone-manage", append([]string{"--config-file", config}, step...)...); err != nil {
			return nil, err
		}
	}
	url, err := k.serve(ctx, keystoneScript, "keystone", config)
	if err != nil {
		return nil, err
	}
	c := newCloud(url)
	c.neutron, err = k.serve(ctx, keystoneScript, "middleware", url, password)
	if err != nil {
		return nil, err
	}
	// A second Keystone on the same keys issues a token that really runs out.
	shortLivedURL, err := k.serve(ctx, keystoneScript, "keystone", shortLived)
	if err != nil {
		return nil, err
	}
	return c, k.populate(ctx, c, newCloud(shortLivedURL))
}

func (k *installation) sql(ctx context.Context, statement string) error {
	const script = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute(sys.argv[2]); db.commit()"
	return command(ctx, python, "-I", "-c", script, filepath.Join(k.dir, "keystone.db"), statement)
}
