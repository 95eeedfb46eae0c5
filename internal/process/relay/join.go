// Package relay carries connections, among others between the host's network and that of an isolated program.
package relay

import (
	"io"
	"net"
	"sync"
	"time"
)

// halfCloseTimeout is how long one direction of a connection may go on after the other has ended.
const halfCloseTimeout = time.Second

// Join copies between two connections until they end, and closes them.
func Join(a, b net.Conn) {
	copyOneWay := func(to, from net.Conn) {
		// Most connections are idle watches, and the connections' own ways of copying would hold 32 KiB or a pipe for each.
		_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 8<<10))
		if half, ok := to.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
		_ = to.SetReadDeadline(time.Now().Add(halfCloseTimeout))
	}
	var back sync.WaitGroup
	back.Go(func() { copyOneWay(a, b) })
	copyOneWay(b, a)
	back.Wait()
	_, _ = a.Close(), b.Close()
}
