package evidence

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxReplies bounds the work of comparing a log with the injected replies, each of which may name another object.
const maxReplies = 16

// Replies are the messages of the errors that faults have injected.
type Replies []string

// InjectedReplies reads them from the raw records of the calls that faults have hit.
func InjectedReplies(entries []Entry) (replies Replies) {
	for _, e := range entries {
		if !e.Injected || len(replies) == maxReplies {
			continue
		}
		// The apiserver's errors have a message, OpenStack's have it one level down, and other servers send plain text.
		for _, text := range gjson.GetManyBytes(e.Raw, "reply.body.message", "reply.body.*.message", "reply.body.error", "reply.body") {
			if message := unescaped(strings.TrimSpace(text.Str)); message != "" && !slices.Contains(replies, message) && len(replies) < maxReplies {
				replies = append(replies, message)
			}
		}
	}
	return replies
}

// QuotedIn reports whether a line of a log has one of the messages, however often the logger has escaped its quotes.
func (r Replies) QuotedIn(line string) bool {
	line = unescaped(line)
	return slices.ContainsFunc(r, func(message string) bool { return strings.Contains(line, message) })
}

func unescaped(text string) string { return strings.ReplaceAll(text, `\`, "") }
