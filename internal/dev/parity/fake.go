package main

import (
	"context"
	"net/http"

	"github.com/telltale/telltale/harness/openstack"
)

func startFake(ctx context.Context, name string) (c *cloud, stop func(), err error) {
	server, err := openstack.Start(openstack.Options{LockoutAttempts: lockoutAttempts})
	if err != nil {
		return nil, nil, err
	}
	c = newCloud(server.URL())
	c.neutron = server.URL() + "/networking"
	if err := services[name].fake(ctx, server, c); err != nil {
		server.Close()
		return nil, nil, err
	}
	return c, server.Close, nil
}

func populateFake(ctx context.Context, server *openstack.Server, c *cloud) (err error) {
	demo := server.AddProject("demo")
	server.AddProject("off").Disable()
	server.AddProject("elsewhere").AddUser("norole", password)
	demo.AddUser("member", password)
	demo.AddUser("locked", password)
	demo.AddUser("disabled", password).Disable()
	demo.AddUser("expired", password).ExpirePassword()
	alice := demo.AddUser("alice", password)
	old := alice.AddApplicationCredential("old", secret)
	old.Expire()
	c.variables["credential"] = alice.AddApplicationCredential("good", secret).ID()
	c.variables["expired-credential"] = old.ID()

	c.variables["expired-token"], err = c.login(ctx, "alice", "demo")
	if err != nil {
		return err
	}
	if _, err := server.Inject(openstack.Fault{Times: 1, Effect: openstack.ExpireToken()}); err != nil {
		return err
	}
	if _, err := c.send(ctx, request{Method: http.MethodGet, Path: "/v3", Headers: map[string]string{"X-Auth-Token": "${expired-token}"}}); err != nil {
		return err
	}
	return c.useAccounts(ctx)
}
