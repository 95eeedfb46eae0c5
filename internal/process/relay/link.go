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
)

// Link is the owner's way into the network of an isolated program.
type Link struct {
	// turn is held by whoever is using the hatch.
	turn   chan struct{}
	hatch  *net.UnixConn
	life   context.Context
	end    context.CancelFunc
	relays sync.WaitGroup
}

// Start starts a supervisor with its isolate.Hatch, and lets its program reach those ports of the host. The Link must be closed once it has ended.
func Start(supervisor *exec.Cmd, reach []int) (*Link, error) {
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
	ours, theirs := os.NewFile(uintptr(ends[0]), "hatch"), os.NewFile(uintptr(ends[1]), "hatch")
	defer func() { _, _ = ours.Close(), theirs.Close() }()
	hatch, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	supervisor.ExtraFiles = []*os.File{theirs}
	if err := supervisor.Start(); err != nil {
		return nil, errors.Join(err, hatch.Close())
	}
	l := &Link{turn: make(chan struct{}, 1), hatch: hatch.(*net.UnixConn)}
	l.life, l.end = context.WithCancel(context.Background())
	l.turn <- struct{}{}
	l.relays.Go(func() {
		for _, port := range reach {
			if socket, err := l.receive(); err == nil { // or else the supervisor says why
				l.relays.Go(func() { l.forward(socket, port) })
			}
		}
		<-l.turn
	})
	return l, nil
}

func (l *Link) receive() (*os.File, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := l.hatch.ReadMsgUnix(make([]byte, 1), control)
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

// forward joins each connection that a listening socket gets to one with a port of the host.
func (l *Link) forward(socket *os.File, port int) {
	listener, err := net.FileListener(socket)
	_ = socket.Close()
	if err != nil {
		return
	}
	defer context.AfterFunc(l.life, func() { _ = listener.Close() })()
	for {
		near, err := listener.Accept()
		if err != nil {
			_ = listener.Close()
			return
		}
		l.relays.Go(func() {
			if far, err := net.Dial("tcp", loopback(port)); err == nil {
				Join(near, far)
			}
			_ = near.Close()
		})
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

// replace makes a descriptor stand for the same socket as another, and be as package net would have it.
func replace(fd, with int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	defer syscall.CloseOnExec(fd)
	return errors.Join(unix.Dup2(with, fd), syscall.SetNonblock(fd, true))
}

// socket has the supervisor make one.
func (l *Link) socket(ctx context.Context) (*os.File, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if _, err := l.hatch.Write([]byte{0}); err != nil {
		return nil, err
	}
	return l.receive()
}

// Close waits for the connections to end.
func (l *Link) Close() {
	l.end()
	_ = l.hatch.Close()
	l.relays.Wait()
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
