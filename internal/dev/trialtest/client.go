package trialtest

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/networks"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/telltale/telltale/internal/dev/testbed"
	"github.com/telltale/telltale/internal/timing"
)

const cloudSecret = `{apiVersion: v1, kind: Secret, metadata: {name: cloud}, stringData: {url: "${OPENSTACK_AUTH_URL}",
  domain: "${OPENSTACK_DOMAIN}", project: "${OPENSTACK_PROJECT}", user: "${OPENSTACK_USERNAME}", password: "${OPENSTACK_PASSWORD}"}}`

// runClient is a program for the step run, as in [${SELF}, client, create, NAME]. It reaches the plane through KUBECONFIG.
//
//	create NAME        creates a ConfigMap
//	await-denial NAME  waits until admission would deny that
//	network NAME       creates a network in the fake OpenStack
func runClient(args []string) error {
	if len(args) != 2 || os.Getenv("KUBECONFIG") == "" {
		return errors.New("the client needs a command, a name and KUBECONFIG")
	}
	ctx, cancel := context.WithTimeout(context.Background(), testbed.Patience)
	defer cancel()
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	core := typed.NewForConfigOrDie(config)
	create := func(dryRun ...string) error {
		_, err := core.ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: args[1]}}, metav1.CreateOptions{DryRun: dryRun})
		return err
	}
	switch args[0] {
	case "create":
		return create()
	case "await-denial":
		return timing.Until(ctx, func() error {
			err := create(metav1.DryRunAll)
			if apierrors.IsForbidden(err) {
				return nil
			}
			return errors.Join(errors.New("it is not denied"), err)
		})
	case "network":
		login, err := core.Secrets("default").Get(ctx, "cloud", metav1.GetOptions{})
		if err != nil {
			return err
		}
		return createNetwork(ctx, login.Data, args[1])
	}
	return fmt.Errorf("the client has no command %s", args[0])
}

func createNetwork(ctx context.Context, login map[string][]byte, name string) error {
	provider, err := openstack.AuthenticatedClient(ctx, gophercloud.AuthOptions{
		IdentityEndpoint: string(login["url"]), DomainName: string(login["domain"]), TenantName: string(login["project"]),
		Username: string(login["user"]), Password: string(login["password"]), AllowReauth: true,
	})
	if err != nil {
		return err
	}
	neutron, err := openstack.NewNetworkV2(provider, gophercloud.EndpointOpts{})
	if err != nil {
		return err
	}
	return networks.Create(ctx, neutron, networks.CreateOpts{Name: name}).Err
}
