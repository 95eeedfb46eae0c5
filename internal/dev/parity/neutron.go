package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/telltale/telltale/harness/openstack"
)

//go:embed neutron.py
var neutronScript string

const neutronConfig = `[DEFAULT]
use_stderr = true
state_path = %[1]s
core_plugin = ml2
service_plugins = router,trunk
transport_url = fake://
dhcp_agent_notification = false
notify_nova_on_port_status_changes = false
notify_nova_on_port_data_changes = false
router_auto_schedule = false
global_physnet_mtu = 1550
[database]
connection = sqlite:///%[1]s/neutron.db
sqlite_synchronous = false
[oslo_concurrency]
lock_path = %[1]s
[ml2]
type_drivers = vxlan
tenant_network_types = vxlan
mechanism_drivers = openvswitch
extension_drivers = port_security,dns
[ml2_type_vxlan]
vni_ranges = 1:100
`

const neutronPipeline = `[composite:neutron]
use = egg:Paste#urlmap
/: versions
/v2.0: api
[pipeline:api]
pipeline = errors context extensions v2
[filter:extensions]
paste.filter_factory = neutron.api.extensions:plugin_aware_extension_middleware_factory
[filter:errors]
paste.filter_factory = oslo_middleware:CatchErrors.factory
[filter:context]
paste.filter_factory = neutron.auth:NeutronKeystoneContext.factory
[app:versions]
paste.app_factory = neutron.pecan_wsgi.app:versions_factory
[app:v2]
paste.app_factory = neutron.api.v2.router:APIRouter.factory
`

// tightQuotas are those of the other project. Its default security group fills that quota.
var tightQuotas = map[openstack.Kind]int{
	openstack.KindNetwork: 1, openstack.KindSubnet: 0, openstack.KindPort: 0, openstack.KindRouter: 0, "floatingip": 0,
	openstack.KindSecurityGroup: 1, openstack.KindSecurityGroupRule: 4,
}

func (k *installation) startNeutron(ctx context.Context) (*cloud, error) {
	for name, text := range map[string]string{"neutron.conf": fmt.Sprintf(neutronConfig, k.dir), "paste.ini": neutronPipeline} {
		if err := os.WriteFile(filepath.Join(k.dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	url, err := k.serve(ctx, neutronScript, k.dir)
	if err != nil {
		return nil, err
	}
	c := newCloud("")
	project := func(role, token string) string {
		id := strings.ReplaceAll(uuid.NewString(), "-", "")
		c.variables[token] = role + ":" + id
		return id
	}
	c.neutron, c.variables["other"] = url, project("member", "other-token")
	project("admin", "admin-token")
	c.keep("project", project("member", "token"))
	c.keep("neutron", url)
	c.keep("absent", uuid.NewString())
	for _, r := range []request{
		{Method: http.MethodPut, Path: "/v2.0/quotas/${other}", Text: `{"quota": ` + encode(tightQuotas) + "}"},
		{Method: http.MethodPost, Path: "/v2.0/networks", Keep: "public", Text: `{"network": {"name": "public", "router:external": true, "shared": true}}`},
		{
			Method: http.MethodPost, Path: "/v2.0/subnets", Keep: "public-subnet",
			Text: `{"subnet": {"name": "public-subnet", "network_id": "${public}", "cidr": "198.18.0.0/15", "ip_version": 4}}`,
		},
	} {
		r.Headers = map[string]string{"X-Auth-Token": "${admin-token}"}
		if answer, err := c.send(ctx, r); err != nil || answer.Status >= http.StatusBadRequest {
			return nil, errors.Join(err, fmt.Errorf("%s %s: %s", r.Method, r.Path, answer))
		}
	}
	return c, nil
}

// populateFakeNeutron gives the fake what startNeutron gives Neutron.
func populateFakeNeutron(ctx context.Context, server *openstack.Server, c *cloud) (err error) {
	server.AddExternalNetwork("public")
	server.AddProject("demo").AddUser("alice", password)
	other := server.AddProject("other")
	other.AddUser("bob", password)
	for kind, limit := range tightQuotas {
		other.SetQuota(kind, limit)
	}
	c.variables["other-token"], err = c.login(ctx, "bob", "other")
	if err != nil {
		return err
	}
	c.variables["token"], err = c.login(ctx, "alice", "demo")
	if err != nil {
		return err
	}
	c.keep("neutron", c.neutron)
	c.keep("absent", uuid.NewString())
	for name, path := range map[string]string{"project": "/v3/auth/projects", "public": "/v2.0/networks", "public-subnet": "/v2.0/subnets"} {
		if _, err := c.expect(ctx, http.StatusOK, request{Method: http.MethodGet, Path: path, Headers: map[string]string{"X-Auth-Token": "${token}"}, Keep: name}); err != nil {
			return err
		}
	}
	return nil
}
