package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/telltale/telltale/internal/process/isolate"
)

// Link is the owner's way into the network of an isolated program.
type Link struct {
	// lock guards controlConn. It is a channel so that waiting for it can be cancelled.
	lock        chan struct{}
	controlConn *net.UnixConn
	ctx         context.Context
	cancel      context.CancelFunc
	relays      sync.WaitGroup
}

// Cluster answers an isolated program's calls to the ClusterPorts of its isolate.Spec.
type Cluster interface {
	// ServeConn carries a connection, whose local address is the one that was called, and closes it. It returns once ctx has ended.
	ServeConn(ctx context.Context, conn net.Conn)
	// ServeDNS answers queries until conn is closed.
	ServeDNS(ctx context.Context, conn net.PacketConn)
}

// Start starts a supervisor with its isolate.ControlFD, and lets its program connect to the host as spec says. cluster is needed
// only if that has ClusterPorts.
// Close the Link once the supervisor has ended.
func Start(supervisor *exec.Cmd, spec *isolate.Spec, cluster Cluster) (*Link, error) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(ends[0]), "control"), os.NewFile(uintptr(ends[1]), "control")
	defer func() { _, _ = ours.Close(), theirs.Close() }()
	controlConn, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	supervisor.ExtraFiles = []*os.File{theirs}
	if err := supervisor.Start(); err != nil {
		return nil, errors.Join(err, controlConn.Close())
	}
	l := &Link{lock: make(chan struct{}, 1), controlConn: controlConn.(*net.UnixConn)}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	l.lock <- struct{}{}
	l.relays.Go(func() {
		for _, forward := range spec.AllForwards() {
			if socket, err := l.receive(); err == nil { // the supervisor reports a failure itself
				l.relays.Go(func() { l.accept(socket, func(near net.Conn) { joinHost(near, forward.HostPort) }) })
			}
		}
		if len(spec.ClusterPorts) > 0 {
			l.serveCluster(cluster, len(spec.ClusterPorts))
		}
		<-l.lock
	})
	return l, nil
}

func (l *Link) receive() (*os.File, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := l.controlConn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, errors.New("no socket came from the supervisor")
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), "socket"), nil
}

// serveCluster receives the socket for DNS and a number of listeners, and hands what arrives at them to cluster.
func (l *Link) serveCluster(cluster Cluster, listeners int) {
	if socket, err := l.receive(); err == nil {
		conn, err := net.FilePacketConn(socket)
		_ = socket.Close()
		if err == nil {
			context.AfterFunc(l.ctx, func() { _ = conn.Close() })
			l.relays.Go(func() { cluster.ServeDNS(l.ctx, conn) })
		}
	}
	for range listeners {
		if socket, err := l.receive(); err == nil {
			l.relays.Go(func() { l.accept(socket, func(near net.Conn) { cluster.ServeConn(l.ctx, near) }) })
		}
	}
}

// joinHost relays a connection to a port of the host.
func joinHost(near net.Conn, port int) {
	if far, err := net.Dial("tcp", loopback(port)); err == nil {
		Join(near, far)
	}
	_ = near.Close()
}

// accept serves each connection of a listening socket.
func (l *Link) accept(socket *os.File, serve func(net.Conn)) {
	listener, err := net.FileListener(socket)
	_ = socket.Close()
	if err != nil {
		return
	}
	defer context.AfterFunc(l.ctx, func() { _ = listener.Close() })()
	for {
		near, err := listener.Accept()
		if err != nil {
			_ = listener.Close()
			return
		}
		l.relays.Go(func() { serve(near) })
	}
}

// Dial connects to a port of the program.
func (l *Link) Dial(ctx context.Context, port int) (net.Conn, error) {
	// The dialer's own socket, which is in the host's network, is replaced before it is used.
	dialer := net.Dialer{ControlContext: func(ctx context.Context, _, _ string, own syscall.RawConn) error {
		socket, err := l.socket(ctx)
		if err != nil {
			return err
		}
		failure := own.Control(func(fd uintptr) { err = replace(int(fd), int(socket.Fd())) })
		return errors.Join(failure, err, socket.Close())
	}}
	conn, err := dialer.DialContext(ctx, "tcp", loopback(port))
	if err != nil {
		return nil, fmt.Errorf("nothing listens on the port %d", port)
	}
	return conn, nil
}

// replace makes fd refer to the same socket as with. It leaves fd non-blocking and close-on-exec, as package net expects.
func replace(fd, with int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	defer syscall.CloseOnExec(fd)
	return errors.Join(unix.Dup2(with, fd), syscall.SetNonblock(fd, true))
}

// socket asks the supervisor for a new socket in the program's network.
func (l *Link) socket(ctx context.Context) (*os.File, error) {
	select {
	case l.lock <- struct{}{}:
		defer func() { <-l.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if _, err := l.controlConn.Write([]byte{0}); err != nil {
		return nil, err
	}
	return l.receive()
}

// Close waits for the connections to end.
func (l *Link) Close() {
	l.cancel()
	_ = l.controlConn.Close()
	l.relays.Wait()
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
