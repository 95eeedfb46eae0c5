package service

import (
	"bufio"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/telltale/telltale/internal/record"
)

// lineEcho stands before a service that answers each line with itself, and passes it to the channel.
func lineEcho(t *testing.T) (*TCPProxy, chan string) {
	g, lines := NewWithT(t), make(chan string, 10)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).NotTo(HaveOccurred())
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() {
				for scanner := bufio.NewScanner(conn); scanner.Scan(); {
					lines <- scanner.Text()
					_, _ = io.WriteString(conn, scanner.Text()+"\n")
				}
				_ = conn.Close()
			})
		}
	})
	p, err := StartTCPProxy("cache", listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { p.Close(); _ = listener.Close(); serving.Wait() })
	return p, lines
}

// dial returns a function that sends a line on one connection, and waits for the reply.
func dial(t *testing.T, p *TCPProxy) func(line string, patience time.Duration) (string, error) {
	conn, err := net.Dial("tcp", p.Address)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = conn.Close() })
	return func(line string, patience time.Duration) (string, error) {
		_ = conn.SetDeadline(time.Now().Add(patience))
		if _, err := io.WriteString(conn, line+"\n"); err != nil {
			return "", err
		}
		return bufio.NewReader(conn).ReadString('\n')
	}
}

func TestAFaultHitsAnExchangeOfAnOpenConnection(t *testing.T) {
	for how, want := range map[Break]struct {
		failure  error
		patience time.Duration
		served   []string
	}{
		Reset: {syscall.ECONNRESET, time.Minute, []string{"before", "after"}},
		Cut:   {syscall.ECONNRESET, time.Minute, []string{"before", "hit", "after"}},
		Hang:  {os.ErrDeadlineExceeded, 100 * time.Millisecond, []string{"before", "after"}},
	} {
		g := NewWithT(t)
		p, lines := lineEcho(t)
		ask := dial(t, p)
		g.Expect(ask("before", time.Minute)).To(Equal("before\n"))
		fault, err := p.Faults.Inject(TCPFault{Break: how, Only: func(record.Request) bool { return true }}, 1)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(ask("hit", want.patience)).Error().To(MatchError(want.failure))
		g.Eventually(fault.Fired, time.Minute).Should(Equal(1))
		g.Expect(dial(t, p)("after", time.Minute)).To(Equal("after\n"))
		for _, line := range want.served {
			g.Expect(lines).To(Receive(Equal(line)))
		}
		answered := And(HaveField("Injected", false), HaveField("Status", http.StatusOK))
		g.Expect(p.Calls()).To(HaveExactElements(answered, And(HaveField("Injected", true), HaveField("Status", 0)), answered))
	}
}

func TestTLSPassesFromEndToEnd(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "private") }))
	defer server.Close()
	p, err := StartTCPProxy("store", server.Listener.Addr().String())
	g.Expect(err).NotTo(HaveOccurred())
	defer p.Close()
	conn, err := tls.Dial("tcp", p.Address, server.Client().Transport.(*http.Transport).TLSClientConfig)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = conn.Close() }()
	g.Expect(io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")).To(BeNumerically(">", 0))
	g.Expect(io.ReadAll(conn)).To(HaveSuffix("private"))
	g.Expect(p.Calls()).To(HaveEach(HaveField("Call", record.Call{Service: "store", Verb: record.TCP})))
}
