package nodes

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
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

// Forward carries a stream to a port of a pod until it ends.
type Forward func(ctx context.Context, namespace, pod string, port int, stream io.ReadWriteCloser) error

// Streams is the server of every kubelet: it answers exec, attach, logs and port forwarding, and runs nothing.
type Streams struct {
	exec    Exec
	forward Forward
	server  *http.Server
	address string
	serving sync.WaitGroup
}

// StartStreams starts the server on loopback. It must be closed.
func StartStreams(exec Exec, forward Forward) (*Streams, error) {
	listener, cert, err := servingcert.Listen()
	if err != nil {
		return nil, err
	}
	s, routes := &Streams{exec: exec, forward: forward, address: listener.Addr().String()}, http.NewServeMux()
	routes.HandleFunc("/exec/{namespace}/{pod}/{container}", s.command)
	routes.HandleFunc("/attach/{namespace}/{pod}/{container}", s.command)
	routes.HandleFunc("/containerLogs/", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request) {
		if options, err := portforward.NewV4Options(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			portforward.ServePortForward(w, r, s, r.PathValue("namespace")+"/"+r.PathValue("pod"), "", options, streamLimit, streamLimit, portforward.SupportedProtocols)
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
func (s *Streams) PortForward(ctx context.Context, namespaceAndPod, _ string, port int32, stream io.ReadWriteCloser) error {
	namespace, pod, _ := strings.Cut(namespaceAndPod, "/")
	return s.forward(ctx, namespace, pod, int(port), stream)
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
