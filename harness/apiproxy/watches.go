package apiproxy

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/proxy"
)

const (
	// maxEvent exceeds the JSON size of any object that etcd can store.
	maxEvent = 32 << 20
	// maxHeld is how many pieces of one watch are held. Past that the apiserver has to wait, which only adds to the delay.
	maxHeld = 1024
)

// piece is a part of a watch's stream: one event, unless the encoding is unknown.
type piece struct {
	data []byte
	// It is held until due, or until lifted is closed. The zero time holds nothing.
	due    time.Time
	lifted <-chan struct{}
}

// stream is an open watch.
type stream struct {
	call *arrival
	// endedBy receives the Break or Expire fault that hits the watch.
	endedBy chan *proxy.Entry[Fault]
}

// relayWatch passes the body of a watch through the faults. Each piece is timed as it arrives, so that delays do not add up.
func (p *Proxy) relayWatch(ctx context.Context, s *stream, response *http.Response) {
	source, split := response.Body, framing(response)
	reader, writer := io.Pipe()
	replaceBody(response, reader)
	p.locked(func() { p.open[s] = true })
	pieces, scanner := make(chan *piece, maxHeld), bufio.NewScanner(source)
	scanner.Buffer(nil, maxEvent)
	scanner.Split(split)
	p.busy.Go(func() {
		defer close(pieces)
		for scanner.Scan() {
			pieces <- p.schedule(Call{Route: s.call.Route, Namespace: s.call.Namespace, Name: s.call.Name}, bytes.Clone(scanner.Bytes()))
		}
	})
	p.busy.Go(func() {
		fault := p.deliver(ctx, s, pieces, writer)
		if fault != nil {
			select {
			case <-fault.Lifted():
				p.end(s, fault.Fault.Effect, response, writer)
			case <-ctx.Done():
			}
		}
		p.locked(func() { delete(p.open, s) })
		_ = source.Close()
		for range pieces { //nolint:revive // until the scanner has ended
		}
		_ = writer.CloseWithError(scanner.Err())
	})
}

// deliver passes the pieces on until they end, or until a fault silences the watch.
func (p *Proxy) deliver(ctx context.Context, s *stream, pieces <-chan *piece, to io.Writer) *proxy.Entry[Fault] {
	for {
		select {
		case fault := <-s.endedBy:
			return fault
		case next, more := <-pieces:
			if len(s.endedBy) > 0 {
				return <-s.endedBy
			} else if !more {
				return nil
			}
			p.owed.Add(1)
			select {
			case <-time.After(time.Until(next.due)):
			case <-next.lifted:
			case <-ctx.Done():
			}
			p.owed.Add(-1)
			_, _ = to.Write(next.data) // fails only when the call is over, and so ctx ends
		}
	}
}

// silence hands a new fault to the open watches that it covers.
func (p *Proxy) silence(entry *proxy.Entry[Fault]) {
	p.locked(func() {
		for s := range p.open {
			hit := p.recorder.Faults.Hit(func(e *proxy.Entry[Fault]) bool { return e == entry && e.Fault.covers(s.call.Call) })
			if hit != nil {
				delete(p.open, s)
				s.call.amend(func(c *Call) { c.Cut = true })
				s.endedBy <- entry
			}
		}
	})
}

// end breaks a watch off, or says that it has expired. A client that reads protobuf is told of the expiry when it resumes.
func (p *Proxy) end(s *stream, effect Effect, response *http.Response, writer *io.PipeWriter) {
	if !effect.expires {
		_ = writer.CloseWithError(errors.New("the watch is broken"))
		return
	}
	p.locked(func() { p.expired[s.call.collection()] = true })
	if isWebSocket(response) {
		_, _ = writer.Write(lastFrames(s.call.expiredEvent()))
	} else if inJSON(response) {
		_, _ = writer.Write(s.call.expiredEvent())
	}
	_ = writer.Close()
}

// schedule sets when a piece is due, if a Delay covers its watch.
func (p *Proxy) schedule(watch Call, data []byte) *piece {
	if hit := p.recorder.Faults.Hit(func(e *proxy.Entry[Fault]) bool { return e.Fault.Effect.delay > 0 && e.Fault.covers(watch) }); hit != nil {
		return &piece{data, time.Now().Add(hit.Fault.Effect.delay), hit.Lifted()}
	}
	return &piece{data: data}
}

func inJSON(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") && response.Header.Get("Content-Encoding") == ""
}

// framing splits a watch into its events, so that a fault never leaves the client with half of one.
func framing(response *http.Response) bufio.SplitFunc {
	lines, prefixed := inJSON(response), strings.Contains(response.Header.Get("Content-Type"), "protobuf") && response.Header.Get("Content-Encoding") == ""
	return func(data []byte, atEOF bool) (int, []byte, error) {
		size := len(data)
		if isWebSocket(response) && !atEOF {
			size = frameSize(data)
		} else if lines && !atEOF {
			size = bytes.IndexByte(data, '\n') + 1
		} else if prefixed && !atEOF {
			size = 0
			if len(data) >= 4 {
				size = 4 + int(binary.BigEndian.Uint32(data))
			}
		}
		if size == 0 || size > len(data) {
			return 0, nil, nil
		}
		return size, data[:size], nil
	}
}
