package step

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/trial/env"
)

// watchUserAgent tells the requests of the step watch from others in the audit log.
const watchUserAgent = "telltale-scenario"

// Watch asks for a watch, as a controller would, and hangs up once that is answered.
type Watch struct {
	// Resource is the one to watch.
	Resource string `yaml:"watch"`
}

// Check implements Step.
func (s *Watch) Check(c *scenario.Checker) error {
	return c.Names.Resource(&s.Resource, false, c.At("watch"))
}

// Run implements Step.
func (s *Watch) Run(ctx context.Context, e *env.Env) error {
	full, err := e.Client.RESTMapper().ResourceFor(schema.ParseGroupResource(s.Resource).WithVersion(""))
	if err != nil {
		return fmt.Errorf("looking up %s: %w", s.Resource, err)
	}
	root := "/apis/" + full.Group
	if full.Group == "" {
		root = "/api"
	}
	limited, cancel := context.WithTimeout(ctx, e.Timing.Prompt())
	defer cancel()
	address := e.Plane.Clientset.RESTClient().Get().AbsPath(root, full.Version, full.Resource).Param("watch", "true").Param("resourceVersion", "0").URL()
	request, err := http.NewRequestWithContext(limited, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", watchUserAgent)
	response, err := e.Plane.HTTP.Do(request)
	if err != nil {
		return cmp.Or[error](e.Plane.Check(ctx), Unmet{Want: fmt.Sprintf("a watch of %s is answered within %s", s.Resource, e.Timing.Prompt()), Got: err.Error()})
	}
	return response.Body.Close()
}
