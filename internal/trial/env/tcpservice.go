package env

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
)

// tcpServer is one of the workload's services that is not called over HTTP, behind its proxy.
type tcpServer struct {
	runningService
	proxy *service.TCPProxy
}

func (s *Servers) startTCPProxy(name, target string) (*service.TCPProxy, error) {
	proxy, err := service.StartTCPProxy(name, target)
	if err == nil {
		s.session.Defer(func(context.Context) error { proxy.Close(); return nil })
	}
	return proxy, err
}

func (s tcpServer) inject(_ record.Call, effect CallEffect, hits func(record.Request) bool) (Injection, error) {
	return s.proxy.Faults.Inject(service.TCPFault{Break: effect.Break, Only: hits}, 0)
}

func (s tcpServer) countCalls() int { return s.proxy.Begun() }

func (s tcpServer) requests() []seenRequest { return seenOf(s.proxy.Calls()) }

func (s tcpServer) evidence() (entries []evidence.Entry) {
	for _, c := range s.proxy.Calls() {
		outcome := "no reply"
		if c.Succeeded() {
			outcome = "a reply"
		} else if c.Reply != "" {
			outcome = c.Reply
		}
		summary := fmt.Sprintf("%s -> %s", strings.TrimSpace(c.String()+" "+c.Target), outcome)
		entries = append(entries, callEntry(evidence.Entry{Time: c.Time, Lane: evidence.Cloud, Summary: summary}, c.Status, c.Injected))
	}
	return entries
}

// versions returns none, since the bytes of a connection do not say what the service holds.
func (tcpServer) versions(func(time.Time) record.Time, func(string) string) []record.Version {
	return nil
}
