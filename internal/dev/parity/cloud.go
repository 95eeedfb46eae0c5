package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	password        = "parity-password"
	secret          = "parity-secret"
	lockoutAttempts = 3
)

// cloud is either side of the comparison, with the accounts that the recorded requests expect.
type cloud struct {
	keystone, neutron string // URLs
	variables         map[string]string
	// kept lists the variables whose values are replaced by ${name} in answers.
	kept []string
}

func newCloud(keystone string) *cloud {
	return &cloud{keystone: keystone, variables: map[string]string{"password": password, "secret": secret}}
}

var client = &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}

func (c *cloud) send(ctx context.Context, r request) (response, error) {
	expand := func(text string) string {
		return os.Expand(text, func(name string) string { return c.variables[name] })
	}
	base := c.keystone
	if strings.HasPrefix(r.Path, "/v2.0/networks") || len(c.kept) > 0 && !strings.HasPrefix(r.Path, "/v3") {
		base = c.neutron
	}
	body := expand(string(r.Body) + r.Text)
	req, err := http.NewRequestWithContext(ctx, r.Method, base+expand(r.Path), strings.NewReader(body))
	if err != nil {
		return response{}, err
	}
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	for name, value := range r.Headers {
		req.Header.Set(name, expand(value))
	}
	resp, err := client.Do(req)
	if err != nil {
		return response{}, err
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	if r.Keep != "" {
		c.keep(r.Keep, cmp.Or(gjson.GetBytes(data, "*.id").Str, gjson.GetBytes(data, "*.0.id").Str))
	}
	for _, name := range c.kept {
		data = bytes.ReplaceAll(data, []byte(c.variables[name]), []byte("${"+name+"}"))
	}
	answer := response{Status: resp.StatusCode, Headers: map[string]string{}}
	for name := range resp.Header {
		answer.Headers[name] = resp.Header.Get(name)
	}
	if json.Unmarshal(data, &answer.Body) != nil {
		answer.Body = string(data)
	} else if body, ok := answer.Body.(map[string]any); ok && r.Ordered {
		body["order"] = gjson.GetBytes(data, "networks.#.name").Raw
	}
	return answer, err
}

func (c *cloud) keep(name, value string) {
	if value != "" {
		c.variables[name], c.kept = value, append(c.kept, name)
	}
}

// expect sends a request of the set-up, which must get the status.
func (c *cloud) expect(ctx context.Context, status int, r request) (response, error) {
	answer, err := c.send(ctx, r)
	if err == nil && answer.Status != status {
		err = fmt.Errorf("%s %s: want status %d, got %s", r.Method, r.Path, status, answer.normal())
	}
	return answer, err
}

func loginRequest(user, password, project string) request {
	return request{Method: http.MethodPost, Path: "/v3/auth/tokens", Text: fmt.Sprintf(`{"auth": {
		"identity": {"methods": ["password"], "password": {"user": {"name": %q, "password": %q, "domain": {"id": "default"}}}},
		"scope": {"project": {"name": %q, "domain": {"id": "default"}}}}}`, user, password, project)}
}

func (c *cloud) login(ctx context.Context, user, project string) (token string, err error) {
	answer, err := c.expect(ctx, http.StatusCreated, loginRequest(user, password, project))
	return answer.Headers["X-Subject-Token"], err
}

// useAccounts does the part of the set-up that is the same on both sides: it gets tokens, and locks a user out.
func (c *cloud) useAccounts(ctx context.Context) (err error) {
	for variable, user := range map[string]string{"token": "alice", "spare-token": "alice", "member-token": "member"} {
		c.variables[variable], err = c.login(ctx, user, "demo")
		if err != nil {
			return err
		}
	}
	for range lockoutAttempts {
		if _, err := c.expect(ctx, http.StatusUnauthorized, loginRequest("locked", "wrong", "demo")); err != nil {
			return err
		}
	}
	return nil
}
