package plane

import (
	"context"
	"crypto/tls"
	"net"
	"time"
)

// answers reports whether a server completes a TLS handshake, which an apiserver does once it has begun to serve.
func answers(ctx context.Context, address string) bool {
	// Nothing is sent, so it does not matter whose certificate it is.
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 3 * time.Second}, Config: &tls.Config{InsecureSkipVerify: true}}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err == nil {
		_ = connection.Close()
	}
	return err == nil
}
