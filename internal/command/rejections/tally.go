package rejections

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

const (
	maxGroups  = 1000
	maxClients = 10000
	maxPending = 1024
	// Others stands for the names that there was no room to tell apart. Their watches are still counted.
	Others = "(others)"
)

// Summary is what the logs say, and the form of the JSON output.
type Summary struct {
	Files int `json:"files"`
	// Lines counts the audit entries, as the lines that a server would have written. A webhook's batch is one.
	Lines int `json:"lines"`
	// Undecided counts the entries that lack a field without which they cannot be judged. They are damage too.
	Undecided int `json:"undecided,omitempty"`
	// WithoutReads lists the files that have only what GKE logs by default, which leaves out watches.
	WithoutReads []string `json:"withoutReads,omitempty"`
	// Rejected counts the rejected watches, and Reasons counts them by reason.
	Rejected int            `json:"rejected"`
	Reasons  map[string]int `json:"reasons"`
	Groups   []Group        `json:"groups"`
	// Damaged counts the lines that could not be read, and Damage lists the first twenty.
	Damaged int      `json:"damaged"`
	Damage  []Damage `json:"damage"`
	// Approximate says that there were too many rejections to remember, so one that overlapping files repeat may be
	// counted twice.
	Approximate bool `json:"approximate,omitempty"`
}

// Span is a number of rejected watches, and when the first and the last of them were received.
type Span struct {
	Watches int       `json:"watches"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
}

// Group is the watches of one resource that were rejected for one reason.
type Group struct {
	Reason   string `json:"reason"`
	Resource string `json:"resource"`
	Span
	// Annotated counts the watches whose reason came from an annotation rather than from the response.
	Annotated int `json:"annotated"`
	// Message is the message of the latest rejection.
	Message string   `json:"message,omitempty"`
	Clients []Client `json:"clients"`
}

// Client is one client's part of a Group.
type Client struct {
	User      string `json:"user"`
	UserAgent string `json:"userAgent"`
	Span
}

// Damage is a line that could not be read.
type Damage struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Problem string `json:"problem"`
}

type groupKey struct{ reason, resource string }

type clientKey struct{ user, agent string }

type group struct {
	Group
	clients map[clientKey]*Span
}

type tally struct {
	seen seen
	// pending holds requests whose last stage has not come yet, since that may say more than the first.
	pending map[uint64]rejection
	groups  map[groupKey]*group
	clients int
}

func (t *tally) add(id request, r rejection, lastStage bool) {
	if t.pending == nil {
		t.pending, t.groups = map[uint64]rejection{}, map[groupKey]*group{}
	}
	hash, fresh := t.seen.add(id)
	earlier, waiting := t.pending[hash]
	if !fresh && !waiting {
		return
	}
	if waiting && earlier.detail() > r.detail() {
		r = earlier
	}
	if lastStage {
		delete(t.pending, hash)
		t.count(r)
		return
	}
	if !waiting && len(t.pending) == maxPending {
		t.flush()
	}
	t.pending[hash] = r
}

func (t *tally) flush() {
	for _, r := range slices.SortedFunc(maps.Values(t.pending), func(a, b rejection) int { return a.time.Compare(b.time) }) {
		t.count(r)
	}
	clear(t.pending)
}

func (t *tally) count(r rejection) {
	if t.groups[r.groupKey] == nil && len(t.groups) >= maxGroups {
		r.resource = Others
		if r.reason != StorageInitializing && r.reason != TooManyRequests {
			r.reason = Others
		}
	}
	g := t.groups[r.groupKey]
	if g == nil {
		g = &group{Group{Reason: r.reason, Resource: r.resource}, map[clientKey]*Span{}}
		t.groups[r.groupKey] = g
	}
	if cmp.Or(r.time.Compare(g.Last), cmp.Compare(r.message, g.Message)) > 0 {
		g.Message = r.message
	}
	g.add(r.time)
	if r.annotated {
		g.Annotated++
	}
	if g.clients[r.client] == nil && t.clients >= maxClients {
		r.client = clientKey{Others, Others}
	}
	if g.clients[r.client] == nil {
		g.clients[r.client] = &Span{}
		t.clients++
	}
	g.clients[r.client].add(r.time)
}

func (s *Span) add(at time.Time) {
	s.Watches++
	if !at.IsZero() && (s.First.IsZero() || at.Before(s.First)) {
		s.First = at
	}
	if at.After(s.Last) {
		s.Last = at
	}
}

// Summary returns what has been scanned, with the largest groups and clients first.
func (s *Scanner) Summary() Summary {
	s.tally.flush()
	sum := s.summary
	sum.Reasons, sum.Groups, sum.Damage = map[string]int{}, []Group{}, append([]Damage{}, sum.Damage...)
	sum.Approximate = s.tally.seen.forgot
	for _, g := range s.tally.groups {
		out := g.Group
		for key, span := range g.clients {
			out.Clients = append(out.Clients, Client{key.user, key.agent, *span})
		}
		slices.SortFunc(out.Clients, func(a, b Client) int {
			return cmp.Or(cmp.Compare(b.Watches, a.Watches), cmp.Compare(a.User, b.User), cmp.Compare(a.UserAgent, b.UserAgent))
		})
		sum.Rejected += out.Watches
		sum.Reasons[out.Reason] += out.Watches
		sum.Groups = append(sum.Groups, out)
	}
	slices.SortFunc(sum.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.Watches, a.Watches), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Resource, b.Resource))
	})
	return sum
}
