// Package ports chooses loopback ports for programs that must be told one in advance.
package ports

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// Ports are chosen below the range from which kernels give out ports themselves, where any outgoing connection could
// take one between choosing and binding.
const (
	lowest = 12000
	span   = 18000
)

// Reserve returns n free ports, which no telltale process is given again until release is called. The port after each is free too, as
// some programs take one beside the one that they are given.
func Reserve(n int) (chosen []int, release func(), err error) {
	var locks []net.PacketConn
	release = func() {
		for _, lock := range locks {
			_ = lock.Close()
		}
	}
	for tries := 0; len(chosen) < n; tries++ {
		if tries > 100+n {
			release()
			return nil, nil, fmt.Errorf("finding a free loopback port: %w", err)
		}
		port := lowest + 2*rand.IntN(span/2)
		// A UDP socket is the lock: it needs no file, ends with its process, and belongs to one network namespace as the port does.
		var lock net.PacketConn
		lock, err = net.ListenPacket("udp", Address(port+span))
		if err != nil {
			continue
		}
		locks = append(locks, lock)
		err = errors.Join(probe(port), probe(port+1))
		if err == nil {
			chosen = append(chosen, port)
		}
	}
	return chosen, release, nil
}

// Address is the loopback address of a port.
func Address(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func probe(port int) error {
	listener, err := net.Listen("tcp", Address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}

// Claim waits until no other telltale process of this user uses the given fixed ports, and checks that nothing else does.
func Claim(ctx context.Context, fixed []int) (release func(), err error) {
	var locks []*flock.Flock
	release = func() {
		for _, lock := range locks {
			_ = lock.Close()
		}
	}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(fixed))) {
		lock, err := lockPort(ctx, port)
		if err == nil {
			locks = append(locks, lock)
			err = probe(port)
		}
		if err != nil {
			release()
			return nil, fmt.Errorf("the subject's fixed port %d is not free: %w", port, err)
		}
	}
	return release, nil
}

func lockPort(ctx context.Context, port int) (*flock.Flock, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(cache, "telltale", "ports")
	// Each network namespace has ports of its own.
	namespace, _ := os.Readlink("/proc/self/ns/net")
	lock := flock.New(filepath.Join(dir, strconv.Itoa(port)+strings.TrimPrefix(namespace, "net")))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if locked, err := lock.TryLockContext(ctx, 50*time.Millisecond); !locked {
		return nil, errors.Join(errors.New("another run holds it"), err)
	}
	return lock, nil
}
