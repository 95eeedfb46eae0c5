package apiproxy

import (
	"encoding/binary"
	"errors"
	"io"
	"net/http"
)

// This file has the little of RFC 6455 that is needed to add to a watch's stream of frames, which the proxy passes on as bytes.

const (
	finalTextFrame = 0x81
	// A length below length16 is the payload's own. These two say that it follows, in so many bits.
	length16, length64 = 126, 127
	// normalClosure is a close frame with the code 1000.
	normalClosure = "\x88\x02\x03\xe8"
)

func isWebSocket(response *http.Response) bool {
	return response.StatusCode == http.StatusSwitchingProtocols
}

// frameSize returns the size of the server's frame with which data begins, or zero if its header is not complete.
func frameSize(data []byte) int {
	switch {
	case len(data) >= 2 && data[1] < length16:
		return 2 + int(data[1])
	case len(data) >= 4 && data[1] == length16:
		return 4 + int(binary.BigEndian.Uint16(data[2:]))
	case len(data) >= 10 && data[1] == length64:
		return 10 + int(min(binary.BigEndian.Uint64(data[2:]), maxEvent))
	}
	return 0
}

// lastFrames returns a text message of 126 to 65,535 bytes, as an ERROR event is, and then the close of the connection.
func lastFrames(text []byte) []byte {
	header := binary.BigEndian.AppendUint16([]byte{finalTextFrame, length16}, uint16(len(text))) //nolint:gosec // it fits
	return append(append(header, text...), normalClosure...)
}

// replaceBody has the client read from another source. What it writes to a WebSocket still goes to the apiserver.
func replaceBody(response *http.Response, source io.ReadCloser) {
	if socket, upgraded := response.Body.(io.ReadWriteCloser); upgraded {
		source = duplex{source, socket, socket}
	}
	response.Body = source
}

type duplex struct {
	io.ReadCloser
	io.Writer
	socket io.Closer
}

func (d duplex) Close() error { return errors.Join(d.ReadCloser.Close(), d.socket.Close()) }
