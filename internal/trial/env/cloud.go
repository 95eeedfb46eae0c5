package env

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/telltale/telltale/harness/openstack"
	"github.com/telltale/telltale/internal/plane/service"
	"github.com/telltale/telltale/internal/record"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/stage"
)

// Cloud is the fake OpenStack, with the project that a trial's subject works in.
type Cloud struct {
	Server  *openstack.Server
	Project *openstack.Project

	session *stage.Session
	// history has the versions of its resources, and present those that exist.
	history []record.Version
	present map[types.UID]record.Ref
	// changed is when a step has last changed it.
	changed time.Time
}

func (s *Servers) startCloud() error {
	server, err := openstack.Start(openstack.Options{Clock: s.session.Plane.Clock})
	if err != nil {
		return fmt.Errorf("preparing the cloud: %w", err)
	}
	s.session.Defer(func(context.Context) error { server.Close(); return nil })
	v := &s.Variables
	v.AuthURL, v.Domain, v.Region = server.AuthURL(), openstack.Domain, openstack.Region
	v.Project, v.Username, v.Password, v.ExternalNetwork = "telltale-project", "telltale-user", rand.Text(), "telltale-pool"
	s.session.Secrets.Name("cloud-password", v.Password)
	for _, program := range s.session.Subject.Programs {
		program.Reach = append(program.Reach, v.AuthURL)
	}
	s.Cloud = &Cloud{Server: server, Project: server.AddProject(v.Project), session: s.session}
	s.Cloud.Project.AddUser(v.Username, v.Password)
	server.AddExternalNetwork(v.ExternalNetwork)
	s.outside = append(s.outside, s.Cloud) // last, since it takes the calls that no service does
	return nil
}

// Delete deletes one of the project's resources, as another user of the cloud would.
func (c *Cloud) Delete(resource openstack.Resource) error {
	c.changed = time.Now()
	return c.Project.Delete(resource)
}

// ExpireToken has the subject's token expire at its next use.
func (c *Cloud) ExpireToken(e *Env, f *Fault) error {
	hits := e.Servers.counting(f, func(request record.Request) bool { return request.Service != record.Identity })
	return f.add(c.Server.Inject(openstack.Fault{
		Project: c.Project, Times: 1, Effect: openstack.ExpireToken(), Only: func(call openstack.Call) bool { return hits(cloudRequest(call)) },
	}))
}

func (*Cloud) serves(string) bool { return true }

func (c *Cloud) countCalls() int { return len(c.Server.Calls()) }

func (*Cloud) err() error { return nil }

func (c *Cloud) inject(call record.Call, effect CallEffect, hits func(record.Request) bool) (Injection, error) {
	f := openstack.Fault{
		Route: openstack.Route{Service: openstack.Service(call.Service), Method: call.Verb, Path: call.Resource},
		Only:  func(call openstack.Call) bool { return hits(cloudRequest(call)) },
	}
	switch {
	case effect.Body != "":
		f.Effect = openstack.Respond(effect.Status, service.Fault{Body: effect.Body}.ContentType(), effect.Body)
	case effect.Status != 0:
		f.Effect = openstack.Refuse(effect.Status)
	case effect.Meanwhile != nil:
		f.Effect = openstack.Interrupt(effect.Meanwhile)
	case effect.Kill: // the cloud cannot tell which program calls
		f.Effect = openstack.Interrupt(func() { c.session.Subject.Kill() })
	default:
		f.Effect = openstack.DropReply()
	}
	return c.Server.Inject(f)
}

// calls also has the tokens that the cloud has given out so far kept secret.
func (c *Cloud) calls() []openstack.Call {
	for _, value := range c.Server.Secrets() {
		c.session.Secrets.Name("cloud-token", value)
	}
	return c.Server.Calls()
}

func (c *Cloud) requests() (all []seenRequest) {
	for _, call := range c.calls() {
		all = append(all, seenRequest{cloudRequest(call), call.Time})
	}
	return all
}

func cloudRequest(c openstack.Call) record.Request {
	request := record.Request{
		Call: record.Call{Service: string(c.Route.Service), Verb: c.Route.Method, Resource: c.Route.Path}, Target: c.Target, Status: c.Status, Injected: c.Injected,
	}
	request.Anonymous = request.Creates()
	if c.Injected {
		request.Reply = c.Refusal
	}
	return request
}

func (c *Cloud) evidence() (entries []evidence.Entry) {
	for _, call := range c.calls() {
		entry := evidence.Entry{Time: call.Time, Lane: evidence.Cloud, Summary: call.String(), Raw: evidence.Raw(call)}
		entries = append(entries, callEntry(entry, call.Status, call.Injected))
	}
	return entries
}

// versions notes which resources have come and gone since the last look, at the time of the last change that could have done that.
func (c *Cloud) versions(at func(time.Time) record.Time, identifier func(string) string) []record.Version {
	present, names := map[types.UID]record.Ref{}, map[types.UID]string{}
	for _, resource := range c.Project.Resources() {
		ref := record.Ref{Kind: "cloud " + string(resource.Kind), Name: identifier(resource.Name), UID: types.UID(resource.ID)}
		present[ref.UID], names[ref.UID] = ref, resource.Name
	}
	if maps.Equal(present, c.present) {
		return c.history
	}
	calls := c.Server.Calls()
	when := at(calls[len(calls)-1].Time)
	if c.changed.After(calls[len(calls)-1].Time) {
		when = at(c.changed)
	}
	for uid, ref := range c.present {
		if _, stays := present[uid]; !stays {
			c.history = append(c.history, record.Version{At: when, Ref: ref, Gone: true})
		}
	}
	for uid, ref := range present {
		if c.present[uid] != ref {
			c.history = append(c.history, record.Version{At: when, Ref: ref, Secrets: c.session.Secrets.Find(names[uid])})
		}
	}
	c.present = present
	return c.history
}
