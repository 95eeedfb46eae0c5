package service

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/telltale/telltale/internal/process/ports"
	"github.com/telltale/telltale/internal/proxy"
	"github.com/telltale/telltale/internal/record"
)

// Break is what becomes of a connection when a fault hits one of its exchanges.
type Break int

const (
	// Reset breaks it before the request has reached the service.
	Reset Break = iota + 1
	// Cut breaks it in place of the reply.
	Cut
	// Hang leaves it open, and lets nothing through any more.
	Hang
)

// resetText is what a client is told about a connection that has been broken.
const resetText = "connection reset by peer"

// TCPFault says which exchanges go wrong, and how.
type TCPFault struct {
	Only  func(record.Request) bool
	Break Break
}

// TCPProxy carries connections to a service whose protocol it does not know, TLS included. It records a call for each exchange. One
// begins with a new connection, and whenever the client sends something after the service has.
type TCPProxy struct {
	// Address is where it listens on loopback.
	Address string
	proxy.Recorder[Call, TCPFault]

	name, target string
	listener     net.Listener
	ctx          context.Context
	cancel       context.CancelFunc
	busy         sync.WaitGroup
}

// StartTCPProxy starts a proxy for the service at the address target. It must be closed.
func StartTCPProxy(name, target string) (*TCPProxy, error) {
	listener, err := net.Listen("tcp", ports.Address(0))
	if err != nil {
		return nil, err
	}
	p := &TCPProxy{Address: listener.Addr().String(), name: name, target: target, listener: listener}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.busy.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.busy.Go(func() { p.Serve(p.ctx, client, "") })
		}
	})
	return p, nil
}

// Close stops the proxy and ends its connections.
func (p *TCPProxy) Close() {
	_ = p.listener.Close()
	p.cancel()
	p.busy.Wait()
}

// Serve carries one connection until it ends, and breaks it if ctx ends first. pod is the one that the client has called, if any.
func (p *TCPProxy) Serve(ctx context.Context, client io.ReadWriteCloser, pod string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.ctx, cancel)()
	c := &connection{proxy: p, request: record.Request{Call: record.Call{Service: p.name, Verb: record.TCP}, Target: pod}}
	if c.clientSends() == Reset {
		reset(client)
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", p.target)
	if err != nil {
		reset(client)
		return
	}
	breakBoth := func() { reset(client); reset(server) }
	defer context.AfterFunc(ctx, breakBoth)()
	var replies sync.WaitGroup
	replies.Go(func() {
		if carry(client, server, c.serverSends) != nil {
			breakBoth()
		}
	})
	if carry(server, client, c.clientSends) != nil {
		breakBoth()
	}
	replies.Wait()
	_, _ = client.Close(), server.Close()
}

// carry copies one direction of a connection, and passes its end on. It asks decide about each piece, and returns an error if the
// connection is to be broken.
func carry(to io.WriteCloser, from io.Reader, decide func() Break) error {
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 {
			switch decide() {
			case Reset:
				return net.ErrClosed
			case Hang:
			default:
				if _, err := to.Write(buffer[:n]); err != nil {
					return err
				}
			}
		}
		if half, ok := to.(interface{ CloseWrite() error }); ok && err == io.EOF {
			return half.CloseWrite()
		} else if err == io.EOF {
			return to.Close()
		} else if err != nil {
			return err
		}
	}
}

// reset ends a connection as a host does on which nothing listens any more.
func reset(conn io.Closer) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

// connection follows the exchanges of one connection.
type connection struct {
	proxy   *TCPProxy
	request record.Request

	mu sync.Mutex
	// amend changes the record of the exchange that awaits its reply. It is nil if none does.
	amend func(func(*Call))
	// broken is how a fault has hit the connection, if one has.
	broken Break
}

// clientSends begins an exchange, unless one is under way, and returns what becomes of the client's data.
func (c *connection) clientSends() Break {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.amend == nil {
		_, c.amend = c.proxy.Begin(func(f TCPFault) bool { return f.Only(c.request) }, func(f TCPFault, hit bool) (Call, proxy.Action) {
			call := Call{Time: time.Now(), Request: c.request}
			call.Injected, c.broken = hit, f.Break
			if f.Break == Reset || f.Break == Cut {
				call.Reply = resetText
			}
			return call, proxy.Action{}
		})
	}
	return c.broken
}

// serverSends ends the exchange that is under way, and returns what becomes of the service's data.
func (c *connection) serverSends() Break {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.broken == Cut {
		return Reset
	}
	if c.broken == 0 && c.amend != nil {
		c.amend(func(call *Call) { call.Status = http.StatusOK })
		c.amend = nil
	}
	return c.broken
}
