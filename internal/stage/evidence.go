package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/telltale/telltale/harness/audit"
	"github.com/telltale/telltale/internal/plane"
	"github.com/telltale/telltale/internal/plane/history"
	"github.com/telltale/telltale/internal/record/evidence"
	"github.com/telltale/telltale/internal/subject"
)

// ownAccounts begins the names of the API users that telltale makes.
const ownAccounts = "system:serviceaccount:default:telltale-"

// evidence gathers all but the subject's output.
func (s *Session) evidence(since time.Time) []evidence.Entry {
	s.mu.Lock()
	entries := slices.Clone(s.logged)
	s.mu.Unlock()
	if s.Log != nil {
		// Evidence is for people, who are better served by most of it than by none.
		ctx, cancel := context.WithTimeout(s.Ctx, s.Timing.Grace())
		_ = s.Plane.Mark(ctx, s.Log)
		cancel()
		log, _ := s.Log.Entries()
		entries = append(entries, s.requests(log)...)
	}
	if s.Events != nil {
		events, _ := s.Events.All()
		for _, event := range events {
			ours := strings.Contains(event.InvolvedObject.Name, "telltale-") || !s.Plane.Has(plane.Controllers)
			entries = append(entries, evidence.Entry{Time: event.Seen, Lane: evidence.Event, Summary: event.String(), Routine: !ours, Raw: evidence.Raw(event)})
		}
	}
	for _, h := range s.histories {
		entries = append(entries, s.changes(h.Versions())...)
	}
	for _, source := range s.sources {
		entries = append(entries, source()...)
	}
	for _, other := range s.others {
		entries = append(append(entries, other.evidence(since)...), other.output(since, entries)...)
	}
	return entries
}

// requests keeps the audit entries of the subject and of telltale. Those of a cluster's other users are not ours to copy.
func (s *Session) requests(log audit.Entries) (entries []evidence.Entry) {
	latest := map[types.UID]auditv1.Stage{}
	for _, entry := range log {
		latest[entry.AuditID] = entry.Stage
	}
	for _, entry := range log {
		request := audit.RequestOf(entry)
		harness := entry.UserAgent == s.Plane.Config.UserAgent
		subjects := request.User != "" && slices.ContainsFunc(s.Subject.Programs, func(p *subject.Program) bool { return p.User == request.User })
		if !harness && !subjects && !strings.HasPrefix(request.User, ownAccounts) {
			continue
		}
		request.User = ""
		if harness && !subjects {
			request.User = "telltale"
		}
		if request.Resource == "" {
			request.Name = entry.RequestURI
		}
		summary := request.String()
		if status := entry.ResponseStatus; request.Code >= 400 && status.Message != "" {
			summary += " " + status.Message
		}
		read := slices.Contains([]string{"get", "list", "watch"}, request.Verb)
		// The other lanes show what became of writes to Events and to status.
		echoed := request.Resource == "events" || request.Subresource == "status"
		renewal := request.Resource == "leases" && request.Verb == "update"
		quiet := request.Code < 400 && (read || echoed || renewal) && (subjects || request.Verb != "watch")
		entries = append(entries, evidence.Entry{
			Time: s.Plane.Clock.Wall(entry.StageTimestamp.Time), Lane: evidence.API, Summary: summary, Raw: evidence.Raw(entry),
			Routine: latest[entry.AuditID] != entry.Stage || quiet || harness && !subjects,
		})
	}
	return entries
}

// changes turns the versions of an object into entries, of which those with a new status of the Session's Kind stand out.
func (s *Session) changes(versions []history.Version) (entries []evidence.Entry) {
	previous := ""
	for _, version := range versions {
		object := version.Object
		watched := object.GroupVersionKind() == s.Kind
		summary := fmt.Sprintf("%s %s changed", object.GetKind(), object.GetName())
		switch {
		case version.Deleted:
			summary = fmt.Sprintf("%s %s is gone", object.GetKind(), object.GetName())
		case watched && object.Object["status"] != nil:
			summary = s.describe(object)
		default:
			watched = false
		}
		entries = append(entries, evidence.Entry{
			Time: version.Time, Lane: evidence.Status, Summary: summary, Routine: !watched || summary == previous, Raw: evidence.Raw(object),
		})
		previous = summary
	}
	return entries
}

func (s *Session) describe(object *unstructured.Unstructured) string {
	if s.Describe != nil {
		return s.Describe(object)
	}
	return string(evidence.Raw(object.Object["status"]))
}
