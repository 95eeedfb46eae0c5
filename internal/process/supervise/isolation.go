package supervise

import (
	"context"
	"errors"
	"net"
	"os"
	"strconv"

	"github.com/telltale/telltale/internal/process/isolate"
)

// CanIsolate tries whether this system allows an Isolation. Some let the namespaces be made, and then nothing be done in them.
func CanIsolate(parent string) error {
	p, err := Start(parent, Command{Args: []string{"/bin/sh", "-c", ""}, Isolation: &isolate.Spec{Hostname: "probe", User: 1}})
	if err != nil {
		var cause *os.PathError
		if errors.As(err, &cause) {
			return cause.Err
		}
		return err
	}
	if exit := p.Exit(); exit.StartError != "" {
		return errors.New(exit.StartError)
	}
	return nil
}

// Dial connects to a loopback port of the program.
func (p *Process) Dial(ctx context.Context, port int) (net.Conn, error) {
	if p.Ended() {
		return nil, errors.New("the program has ended")
	} else if p.link != nil {
		return p.link.Dial(ctx, port)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
}
