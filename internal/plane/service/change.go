package service

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/telltale/telltale/internal/input/workload"
)

// maxRefusal is how many bytes of a refusal's body an error quotes.
const maxRefusal = 4096

// Change runs a command against the service, or calls it. Neither passes the proxy, so no fault hits it and no record has it.
func (p *Program) Change(ctx context.Context, c workload.ServiceChange) error {
	if c.Call == "" {
		filled, _ := workload.Service{Command: c.Run}.Fill(func(name string) string { return p.values[name] }) // Parse has checked it
		return runToEnd(ctx, p.filled, filled.Command, p.dir, c.String())
	}
	method, path, _ := strings.Cut(c.Call, " ")
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(p.URL.String(), "/")+path, strings.NewReader(c.Body))
	if err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	for name, value := range c.Headers {
		request.Header.Set(name, value)
	}
	response, err := directClient().Do(request)
	if err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // the status says enough without it
		return fmt.Errorf("%s is answered %s: %s", c, response.Status, strings.TrimSpace(string(body)))
	}
	return nil
}
