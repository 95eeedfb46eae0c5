// Package etcdproxy stands between an apiserver and etcd, and can keep one resource's watch cache from initializing.
// It forges no answer to any API client: the apiserver's own cacher does the refusing.
package etcdproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
)

const (
	// maxMessage leaves the limit on a message's size to the two ends.
	maxMessage = 1<<31 - 1
	// window is fixed because gRPC otherwise sends a ping with nearly every message, to estimate bandwidth.
	window = 4 << 20
	// workers is the number of goroutines that are reused, so that their stacks need not grow again. Each resource's watch occupies one
	// permanently.
	workers = 160
)

// Proxy is a running proxy.
type Proxy struct {
	listener net.Listener
	server   *grpc.Server
	store    *Store
	serving  sync.WaitGroup

	mu      sync.Mutex
	holds   map[string]*Hold // by key prefix
	streams map[*watchStream]struct{}
}

// Start listens on a loopback port and forwards to a store, once that is loaded. Closing the proxy leaves the store open.
func Start(store *Store) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the etcd proxy: %w", err)
	}
	p := &Proxy{listener: listener, store: store, holds: map[string]*Hold{}, streams: map[*watchStream]struct{}{}}
	p.server = grpc.NewServer(grpc.UnknownServiceHandler(p.forward), grpc.ForceServerCodecV2(codec{}),
		grpc.MaxRecvMsgSize(maxMessage), grpc.WaitForHandlers(true), grpc.NumStreamWorkers(workers),
		grpc.StaticConnWindowSize(window), grpc.StaticStreamWindowSize(window),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}))
	p.serving.Go(func() { _ = p.server.Serve(listener) })
	return p, nil
}

// URL is what the apiserver is given as --etcd-servers.
func (p *Proxy) URL() string { return "http://" + p.listener.Addr().String() }

// Close ends every call, held ones too.
func (p *Proxy) Close() {
	p.server.Stop()
	p.serving.Wait()
}

func (p *Proxy) forward(_ any, down grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(down)
	headers, _ := metadata.FromIncomingContext(down.Context())
	ctx, cancel := context.WithCancel(metadata.NewOutgoingContext(down.Context(), headers))
	defer cancel()

	select {
	case <-p.store.loaded:
	case <-ctx.Done():
		return ctx.Err()
	}
	var first frame
	if err := down.RecvMsg(&first); err != nil {
		return err
	}
	if method == etcdserverpb.KV_Range_FullMethodName || method == etcdserverpb.KV_RangeStream_FullMethodName {
		if err := p.awaitRelease(ctx, first); err != nil {
			return err
		}
	}
	duplex := method == etcdserverpb.Watch_Watch_FullMethodName || method == etcdserverpb.Lease_LeaseKeepAlive_FullMethodName
	// A single answer is read together with its status, and so goes on in one write.
	streamed := duplex || method == etcdserverpb.KV_RangeStream_FullMethodName || method == etcdserverpb.Maintenance_Snapshot_FullMethodName
	up, err := p.store.etcd.NewStream(ctx, &grpc.StreamDesc{ClientStreams: duplex, ServerStreams: streamed}, method)
	if err != nil {
		return err
	}
	request := func(f frame) error { return up.SendMsg(&f) }
	respond := func(f frame) error { return down.SendMsg(&f) }
	if method == etcdserverpb.Watch_Watch_FullMethodName {
		watches := p.track(request, respond)
		defer watches.close()
		request, respond = watches.request, watches.respond
	}
	// A failed send shows, with its cause, in the receive below.
	_ = request(first)
	if duplex {
		p.serving.Go(func() {
			_ = pump(down, request)
			_ = up.CloseSend()
		})
	}
	return pump(up, respond)
}

func pump(from interface{ RecvMsg(any) error }, to func(frame) error) error {
	for {
		var f frame
		if err := from.RecvMsg(&f); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := to(f); err != nil {
			return err
		}
	}
}

// frame is a message that is still encoded.
type frame []byte

// codec passes frames through untouched.
type codec struct{}

func (codec) Name() string { return "proto" }

func (codec) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(*v.(*frame))}, nil
}

func (codec) Unmarshal(data mem.BufferSlice, v any) error {
	*v.(*frame) = data.Materialize()
	return nil
}
