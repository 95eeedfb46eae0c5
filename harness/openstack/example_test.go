package openstack_test

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	sdk "github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/telltale/telltale/harness/openstack"
)

func Example() {
	cloud, err := openstack.Start(openstack.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer cloud.Close()
	cloud.AddProject("demo").AddUser("alice", "right")

	if _, err := cloud.Inject(openstack.Fault{Times: 1, Effect: openstack.Refuse(http.StatusTooManyRequests)}); err != nil {
		log.Print(err)
	}
	for _, password := range []string{"right", "wrong", "right"} {
		_, _ = sdk.AuthenticatedClient(context.Background(), gophercloud.AuthOptions{
			IdentityEndpoint: cloud.AuthURL(), DomainName: openstack.Domain,
			TenantName: "demo", Username: "alice", Password: password,
		})
	}

	for _, call := range cloud.Calls() {
		fmt.Println(call)
	}
	// Output:
	// POST /v3/auth/tokens -> 429
	// POST /v3/auth/tokens -> 401
	// POST /v3/auth/tokens -> 201
}
