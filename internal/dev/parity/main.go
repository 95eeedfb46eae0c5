// Command parity checks the fake OpenStack against a real Keystone or Neutron.
//
// It starts Debian's build of one on loopback, sets it and the fake up alike, sends both the requests in
// testdata, and compares the answers. Its test compares the fake with the recorded answers alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/telltale/telltale/harness/openstack"
)

// service sets up each side of a comparison.
type service struct {
	fake func(context.Context, *openstack.Server, *cloud) error
	real func(*installation, context.Context) (*cloud, error)
}

var services = map[string]service{
	"keystone": {populateFake, (*installation).startKeystone},
	"neutron":  {populateFakeNeutron, (*installation).startNeutron},
}

func main() {
	record := flag.String("record", "", "write the real answers to this `file`, to replace the one in testdata")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, flag.Arg(0), *record)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "parity:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, name, recordTo string) error {
	exchanges, err := recordings(name)
	if err != nil {
		return err
	}
	fake, stopFake, err := startFake(ctx, name)
	if err != nil {
		return fmt.Errorf("setting up the fake: %w", err)
	}
	defer stopFake()
	fmt.Println("Starting", name)
	dir, err := os.MkdirTemp("", "parity-")
	if err != nil {
		return err
	}
	installed := &installation{dir: dir}
	defer installed.stop()
	genuine, err := services[name].real(installed, ctx)
	if err != nil {
		return fmt.Errorf("setting up %s, from Debian's python3-%[1]s: %w", name, err)
	}

	differing := 0
	for i, e := range exchanges {
		want, realErr := genuine.send(ctx, e.Request)
		got, fakeErr := fake.send(ctx, e.Request)
		if err := errors.Join(realErr, fakeErr); err != nil {
			return fmt.Errorf("%s: %w", e.Case, err)
		}
		exchanges[i].Response = want.normal()
		difference := e.compare(want, got)
		if stale := e.Response.normal().String(); difference == "" && recordTo == "" && stale != want.normal().String() {
			difference = fmt.Sprintf("real      %s\n  recorded  %s", want.normal(), stale)
		}
		if difference != "" {
			differing++
			fmt.Printf("DIFFERS %s\n  %s\n", e.Case, difference)
		} else {
			fmt.Printf("same    %s (%d)\n", e.Case, want.Status)
		}
	}
	if recordTo != "" {
		if err := save(recordTo, exchanges); err != nil {
			return err
		}
	}
	if differing > 0 {
		return fmt.Errorf("%d of %d answers differ", differing, len(exchanges))
	}
	fmt.Printf("All %d answers agree\n", len(exchanges))
	return nil
}
