package nodes

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"

	"github.com/telltale/telltale/internal/plane/network"
	"github.com/telltale/telltale/internal/plane/servingcert"
)

const (
	// Port is the kubelet's port.
	Port = 10250
	// streamLimit is how long a stream may be idle, or take to be set up.
	streamLimit = time.Minute
)

// Exec returns the output and the exit code of a command that is run in a pod.
type Exec func(pod string, command []string) (stdout, stderr string, exitCode int)

// Streams is the server of every kubelet: it answers exec, attach, logs and port forwarding, and runs nothing.
type Streams struct {
	exec    Exec
	server  *http.Server
	address string
	serving sync.WaitGroup
}

// StartStreams starts the server on loopback. It must be closed.
func StartStreams(exec Exec) (*Streams, error) {
	listener, cert, err := servingcert.Listen()
	if err != nil {
		return nil, err
	}
	s, routes := &Streams{exec: exec, address: listener.Addr().String()}, http.NewServeMux()
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", s.command)
	routes.HandleFunc("/attach/{namespace}/{pod}/{container}", s.command)
	routes.HandleFunc("/containerLogs/", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request) {
		if options, err := portforward.NewV4Options(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			portforward.ServePortForward(w, r, s, r.PathValue("pod"), "", options, streamLimit, streamLimit, portforward.SupportedProtocols)
		}
	})
	s.server = &http.Server{Handler: routes, ReadHeaderTimeout: streamLimit, ErrorLog: log.New(io.Discard, "", 0)}
	s.serving.Go(func() { _ = s.server.Serve(tls.NewListener(listener, cert.Server())) })
	return s, nil
}

// command serves exec and attach. An attach has no command, so it prints nothing and ends.
func (s *Streams) command(w http.ResponseWriter, r *http.Request) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, s, r.PathValue("pod"), "", "", r.URL.Query()["command"], options, streamLimit, streamLimit, remotecommand.SupportedStreamingProtocols)
}

// ExecInContainer implements remotecommand.Executor.
func (s *Streams) ExecInContainer(_ context.Context, pod, _, _ string, command []string, _ io.Reader, out, errOut io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if len(command) == 0 {
		return nil
	}
	stdout, stderr, exitCode := s.exec(pod, command)
	say := func(w io.Writer, text string) {
		if w != nil && text != "" {
			_, _ = io.WriteString(w, text) // a client that has gone needs no answer
		}
	}
	say(out, stdout)
	say(errOut, stderr)
	if exitCode != 0 {
		return utilexec.CodeExitError{Err: fmt.Errorf("exit status %d", exitCode), Code: exitCode}
	}
	return nil
}

// PortForward implements portforward.PortForwarder.
func (*Streams) PortForward(context.Context, string, string, int32, io.ReadWriteCloser) error {
	return errors.New("connection refused: nothing runs in a simulated pod")
}

// Route connects the apiserver to this server, whichever node's kubelet it calls.
func (s *Streams) Route(ctx context.Context, _ string, port int) (net.Conn, error) {
	if port != Port {
		return nil, network.ErrNoRoute
	}
	return new(net.Dialer).DialContext(ctx, "tcp", s.address)
}

// Close stops the server.
func (s *Streams) Close() {
	_ = s.server.Close()
	s.serving.Wait()
}
