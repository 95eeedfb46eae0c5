package openstack_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	sdk "github.com/gophercloud/gophercloud/v2/openstack"
	. "github.com/onsi/gomega"
	"go.uber.org/goleak"

	"github.com/telltale/telltale/harness/openstack"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const password = "correct-horse"

// rig is a cloud with one project and one user.
type rig struct {
	*WithT
	t       *testing.T
	cloud   *openstack.Server
	project *openstack.Project
	user    *openstack.User
}

func newRig(t *testing.T, opts openstack.Options) *rig {
	g := NewWithT(t)
	cloud, err := openstack.Start(opts)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(cloud.Close)
	cloud.AddExternalNetwork("public")
	project := cloud.AddProject("demo")
	return &rig{g, t, cloud, project, project.AddUser("alice", password)}
}

func (r *rig) login(opts gophercloud.AuthOptions) (*gophercloud.ProviderClient, error) {
	provider, err := sdk.NewClient(r.cloud.URL())
	r.Expect(err).NotTo(HaveOccurred())
	provider.HTTPClient = *r.cloud.Client()
	if err := sdk.Authenticate(r.t.Context(), provider, opts); err != nil {
		return nil, err
	}
	return provider, nil
}

func as(user, project, password string) gophercloud.AuthOptions {
	return gophercloud.AuthOptions{Username: user, Password: password, TenantName: project, DomainName: openstack.Domain}
}

type newService func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)

func (r *rig) service(open newService, opts gophercloud.AuthOptions) *gophercloud.ServiceClient {
	provider, err := r.login(opts)
	r.Expect(err).NotTo(HaveOccurred())
	client, err := open(provider, gophercloud.EndpointOpts{Region: openstack.Region})
	r.Expect(err).NotTo(HaveOccurred())
	return client
}

func (r *rig) neutron() *gophercloud.ServiceClient {
	return r.service(sdk.NewNetworkV2, as("alice", "demo", password))
}

func (r *rig) send(token, method, path, body string) (status int, reply string) {
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.cloud.URL()+path, strings.NewReader(body))
	r.Expect(err).NotTo(HaveOccurred())
	req.Header.Set("X-Auth-Token", token)
	resp, err := r.cloud.Client().Do(req)
	r.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	r.Expect(err).NotTo(HaveOccurred())
	return resp.StatusCode, string(data)
}

func refusedWith(status int, text string) OmegaMatcher {
	return And(
		MatchError(func(err error) bool { return gophercloud.ResponseCodeIs(err, status) }, http.StatusText(status)),
		MatchError(ContainSubstring(text)))
}

func TestServesHTTPSOnlyToClientsThatTrustIt(t *testing.T) {
	r := newRig(t, openstack.Options{TLS: true})
	r.Expect(r.neutron().Endpoint).To(HavePrefix("https://127.0.0.1:"))
	r.Expect(string(r.cloud.CACert())).To(HavePrefix("-----BEGIN CERTIFICATE-----"))

	opts := as("alice", "demo", password)
	opts.IdentityEndpoint = r.cloud.AuthURL()
	r.Expect(sdk.AuthenticatedClient(t.Context(), opts)).Error().To(MatchError(ContainSubstring("certificate")))
	r.cloud.Close() // and again in the clean-up
}

func TestLockoutCountsWrongPasswordsInARow(t *testing.T) {
	r := newRig(t, openstack.Options{LockoutAttempts: 2})
	for _, attempt := range []string{"wrong", password, "wrong"} {
		_, _ = r.login(as("alice", "demo", attempt))
	}
	r.Expect(r.user.Locked()).To(BeFalse())
	_, _ = r.login(as("alice", "demo", "wrong"))
	r.Expect(r.user.Locked()).To(BeTrue())
	r.Expect(r.login(as("alice", "demo", password))).Error().To(refusedWith(401, "requires authentication"))
	r.Expect(openstack.Start(openstack.Options{LockoutAttempts: -1})).Error().To(MatchError(ContainSubstring("negative")))
}

func TestTokensEndWithWhatTheyRestOn(t *testing.T) {
	for name, end := range map[string]func(*rig, *openstack.ApplicationCredential){
		"new password":       func(r *rig, _ *openstack.ApplicationCredential) { r.user.SetPassword("another-one") },
		"disabled user":      func(r *rig, _ *openstack.ApplicationCredential) { r.user.Disable() },
		"replaced user":      func(r *rig, _ *openstack.ApplicationCredential) { r.project.AddUser("alice", "another-one") },
		"disabled project":   func(r *rig, _ *openstack.ApplicationCredential) { r.project.Disable() },
		"deleted credential": func(_ *rig, c *openstack.ApplicationCredential) { c.Delete() },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, openstack.Options{})
			credential := r.user.AddApplicationCredential("ci", "staple")
			token := r.service(sdk.NewNetworkV2, gophercloud.AuthOptions{
				ApplicationCredentialID: credential.ID(), ApplicationCredentialSecret: "staple",
			}).Token()
			before, _ := r.send(token, "GET", "/networking/v2.0/networks", "")
			end(r, credential)
			after, _ := r.send(token, "GET", "/networking/v2.0/networks", "")
			r.Expect([]int{before, after}).To(Equal([]int{200, 401}))
		})
	}
}

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	r := newRig(t, openstack.Options{})
	token := r.neutron().Token()
	for _, c := range []struct {
		method, path, body string
		status             int
	}{
		{"POST", "/networking/v2.0/networks", `{"network":null}`, 400},
		{"POST", "/networking/v2.0/networks", `{"network":{"name":7}}`, 400},
		{"POST", "/networking/v2.0/networks", `{"network":{"router:external":true}}`, 403},
		{"POST", "/networking/v2.0/networks", strings.Repeat(" ", 120<<10), 413},
		{"POST", "/networking/v2.0/subnets", `{"subnet":{"ip_version":4,"network_id":"none"}}`, 404},
		{"POST", "/networking/v2.0/routers", `{"router":{"external_gateway_info":{"network_id":"none"}}}`, 404},
		{"PUT", "/networking/v2.0/routers/none/add_router_interface", `{}`, 404},
		{"GET", "/networking/v2.0/qos/policies", "", 404},
		{"POST", "/compute/v2.1/os-keypairs", `[]`, 400},
		{"POST", "/share/v2/share-networks", `{}`, 422},
	} {
		status, body := r.send(token, c.method, c.path, c.body)
		r.Expect(status).To(Equal(c.status), "%s %s: %s", c.method, c.path, body)
	}
	r.Expect(r.project.Resources()).To(BeEmpty())
}

func TestTheRecordHoldsNoSecret(t *testing.T) {
	r := newRig(t, openstack.Options{})
	token := r.neutron().Token()
	_, _ = r.login(as("alice", "demo", "a-wrong-one"))
	r.send(token, "GET", "/networking/v2.0/networks/"+token+"?password="+password, "")
	r.send(token, "GET", "/v2.0/tokens/"+token, "")

	r.Expect(r.cloud.Secrets()).To(ConsistOf(password, token))
	record, err := json.Marshal(r.cloud.Calls())
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(string(record)).To(ContainSubstring("/v2.0/networks/REDACTED?password=REDACTED"))
	for _, secret := range []string{password, token, "a-wrong-one"} {
		r.Expect(string(record)).NotTo(ContainSubstring(secret))
	}
}
