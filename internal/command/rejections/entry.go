package rejections

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// entry is what we need of an audit.k8s.io/v1 Event.
type entry struct {
	id, stage, verb, uri                string
	user, agent                         string
	resource, group                     string
	code, message, statusReason         string
	received                            string
	reasonAnnotation, messageAnnotation string
	// gke is set for an entry that GKE has rewritten. Its time is that of the stage, and not that of the request's receipt.
	gke bool
}

// annotationName matches the watch-reject annotations under any prefix, also where a log store has replaced the punctuation.
var annotationName = regexp.MustCompile(`(?:^|[/._])watch[-_]reject[-_](reason|message)$`)

// normalizeKey keeps only a key's letters, in lower case, because log stores change the case and the separators.
func normalizeKey(key string) string {
	letters := make([]byte, 0, 64)
	for _, c := range []byte(key) {
		if lower := c | 0x20; 'a' <= lower && lower <= 'z' {
			letters = append(letters, lower)
		}
	}
	return string(letters)
}

// readEntry reports whether a value is an entry. Its fields may be nested, flattened or strings of JSON, and their keys may share a prefix.
func readEntry(value gjson.Result) (e entry, ok bool) {
	if !value.IsObject() {
		return e, false
	}
	prefix := ""
	for key := range value.ForEach {
		name := normalizeKey(key.Str)
		if before, found := strings.CutSuffix(name, "auditid"); found {
			prefix = before
			break
		} else if before, found := strings.CutSuffix(name, "verb"); found {
			prefix = before
		}
	}
	for key, field := range value.ForEach {
		if path, found := strings.CutPrefix(normalizeKey(key.Str), prefix); found {
			e.read(path, key.Str, field, 0)
		}
	}
	return e, e.id != "" || e.verb != "" && e.stage+e.uri+e.code+e.received != ""
}

func (e *entry) read(path, key string, value gjson.Result, depth int) {
	inAnnotations := strings.HasPrefix(path, "annotations")
	if value.IsArray() { // as a search index returns any field
		value = value.Get("0")
	}
	if field := e.field(path, key, inAnnotations); field != nil {
		if *field == "" {
			*field = value.String()
		}
	} else if inAnnotations && depth < maxWrapping || path == "user" || path == "objectref" || path == "responsestatus" {
		if value.Type == gjson.String && strings.HasPrefix(value.Str, "{") {
			value = gjson.Parse(value.Str)
		}
		if value.IsObject() {
			for key, part := range value.ForEach {
				e.read(path+"."+normalizeKey(key.Str), key.Str, part, depth+1)
			}
		}
	}
}

func (e *entry) field(path, key string, inAnnotations bool) *string {
	if inAnnotations && strings.Contains(key, "reject") {
		if name := annotationName.FindStringSubmatch(key); name != nil && name[1] == "reason" {
			return &e.reasonAnnotation
		} else if name != nil {
			return &e.messageAnnotation
		}
	}
	switch path {
	case "auditid":
		return &e.id
	case "stage":
		return &e.stage
	case "verb":
		return &e.verb
	case "requesturi":
		return &e.uri
	case "user.username", "userusername", "username":
		return &e.user
	case "useragent":
		return &e.agent
	case "objectref.resource", "objectrefresource":
		return &e.resource
	case "objectref.apigroup", "objectrefapigroup":
		return &e.group
	case "responsestatus.code", "responsestatuscode":
		return &e.code
	case "responsestatus.message", "responsestatusmessage":
		return &e.message
	case "responsestatus.reason", "responsestatusreason":
		return &e.statusReason
	case "requestreceivedtimestamp", "requestreceivedtime":
		return &e.received
	}
	return nil
}

// missingField names a field that the export has dropped, and that is needed to tell whether the entry is a rejected watch.
func (e entry) missingField() string {
	switch {
	case e.verb == "":
		return "verb"
	case e.watch() && e.code == "" && e.reasonAnnotation == "" && e.stage != "RequestReceived":
		return "responseStatus.code"
	}
	return ""
}

func (e entry) watch() bool { return strings.EqualFold(e.verb, "watch") }
