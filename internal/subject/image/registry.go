package image

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// replyLimit is how long a registry may take to begin a reply.
const replyLimit = time.Minute

// openRemote asks a registry for an image, with the credentials of Docker or Podman.
func openRemote(ctx context.Context, reference string, offline bool) (v1.Image, error) {
	ref, err := name.ParseReference(reference)
	if err != nil {
		return nil, err
	}
	base := remote.DefaultTransport.(*http.Transport).Clone()
	base.ResponseHeaderTimeout, base.DisableKeepAlives = replyLimit, true
	var transport http.RoundTripper = base
	if offline {
		// This comes before the credentials, whose helper may ask a server itself.
		if err := requireLoopback(&url.URL{Host: ref.Context().RegistryStr()}); err != nil {
			return nil, fmt.Errorf("%w: give a docker save file, an OCI layout, or a digest that has been fetched before", err)
		}
		base.Proxy, transport = nil, loopbackOnly{base}
	}
	found, err := remote.Get(ref, remote.WithContext(ctx), remote.WithTransport(transport), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return nil, fmt.Errorf("%w\nfor a private registry, log in with docker or podman first; for an image that was built here and not pushed, give the file that docker save -o FILE writes", err)
	}
	image, err := imageOf(found)
	if err != nil {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(manifest.Layers, func(layer v1.Descriptor) bool { return len(layer.URLs) > 0 }) {
		return nil, errors.New("it has a layer that is kept outside its registry, and telltale fetches nothing from there")
	}
	return image, nil
}

func imageOf(found *remote.Descriptor) (v1.Image, error) {
	if !found.MediaType.IsIndex() {
		return found.Image()
	}
	index, err := found.ImageIndex()
	if err != nil {
		return nil, err
	}
	return choose(index, "", 0)
}

// loopbackOnly refuses requests to other machines, to which a registry on loopback may send its client for a token or a layer.
type loopbackOnly struct{ next http.RoundTripper }

func (l loopbackOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := requireLoopback(request.URL); err != nil {
		return nil, err
	}
	return l.next.RoundTrip(request)
}

func requireLoopback(u *url.URL) error {
	if u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback() {
		return nil
	}
	return fmt.Errorf("%s is not asked, because of --offline or TELLTALE_OFFLINE", u.Host)
}
