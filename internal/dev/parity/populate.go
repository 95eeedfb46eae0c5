package main

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// admin makes things through Keystone's API. After an error it does nothing, and keeps that error.
type admin struct {
	ctx   context.Context
	cloud *cloud
	token string
	err   error
}

func (a *admin) call(status int, method, path, body string) response {
	var answer response
	if a.err == nil {
		answer, a.err = a.cloud.expect(a.ctx, status, request{
			Method: method, Path: "/v3/" + path, Text: body, Headers: map[string]string{"X-Auth-Token": a.token},
		})
	}
	return answer
}

func (a *admin) create(parent, kind, fields string, args ...any) (id string) {
	body := fmt.Sprintf(`{%q: {%s}}`, kind, fmt.Sprintf(fields, args...))
	return firstID(a.call(http.StatusCreated, http.MethodPost, parent+kind+"s", body), kind)
}

// firstID reads the id from {"key": {"id": ...}} or {"key": [{"id": ...}]}.
func firstID(answer response, key string) string {
	body, _ := answer.Body.(map[string]any)
	value := body[key]
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	fields, _ := value.(map[string]any)
	id, _ := fields["id"].(string)
	return id
}

// populate gives Keystone what populateFake gives the fake.
func (k *installation) populate(ctx context.Context, c, shortLived *cloud) (err error) {
	a := &admin{ctx: ctx, cloud: c}
	a.token, a.err = c.login(ctx, "admin", "admin")
	for _, s := range []struct{ kind, name, path string }{
		{"identity", "keystone", "/v3/"}, {"network", "neutron", "/networking"}, {"compute", "nova", "/compute/v2.1"},
		{"load-balancer", "octavia", "/load-balancer"}, {"sharev2", "manilav2", "/share/v2"},
	} {
		service := a.create("", "service", `"type": %q, "name": %q`, s.kind, s.name)
		a.create("", "endpoint", `"service_id": %q, "interface": "public", "region_id": "RegionOne", "url": %q`, service, c.keystone+s.path)
	}
	member := firstID(a.call(http.StatusOK, http.MethodGet, "roles?name=member", ""), "roles")
	demo := a.create("", "project", `"name": "demo", "domain_id": "default"`)
	off := a.create("", "project", `"name": "off", "domain_id": "default", "enabled": false`)
	users := map[string]string{}
	for _, name := range []string{"alice", "member", "locked", "disabled", "expired", "norole"} {
		users[name] = a.create("", "user", `"name": %q, "password": %q, "domain_id": "default", "enabled": %t`, name, password, name != "disabled")
		if name != "norole" {
			a.call(http.StatusNoContent, http.MethodPut, "projects/"+demo+"/users/"+users[name]+"/roles/"+member, "")
		}
	}
	a.call(http.StatusNoContent, http.MethodPut, "projects/"+off+"/users/"+users["alice"]+"/roles/"+member, "")
	if a.err != nil {
		return a.err
	}

	a.token, a.err = c.login(ctx, "alice", "demo")
	own := "users/" + users["alice"] + "/"
	c.variables["credential"] = a.create(own, "application_credential", `"name": "good", "secret": %q`, secret)
	c.variables["expired-credential"] = a.create(own, "application_credential", `"name": "old", "secret": %q`, secret)
	if a.err != nil {
		return a.err
	}
	// The API takes no date in the past.
	for _, statement := range []string{
		"update application_credential set expires_at = 1 where name = 'old'",
		"update password set expires_at_int = 1 where local_user_id = (select id from local_user where name = 'expired')",
	} {
		if err := k.sql(ctx, statement); err != nil {
			return err
		}
	}
	c.variables["expired-token"], err = shortLived.login(ctx, "alice", "demo")
	if err != nil {
		return err
	}
	select {
	case <-time.After(3 * time.Second): // the token's lifetime, and the second to which Keystone rounds
		return c.useAccounts(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}
