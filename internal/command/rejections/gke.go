package rejections

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// gkePayload is the key under which Google's Cloud Audit Logs have what is left of an entry.
const gkePayload = "protoPayload"

// gkeContainers are the objects in such an entry that have fields of interest, by their normalized paths.
var gkeContainers = []string{"", "protopayload", "protopayloadstatus", "protopayloadauthenticationinfo", "protopayloadrequestmetadata", "operation", "labels"}

// readGKEEntry reports whether a value is an entry as GKE rewrites it, nested or flattened.
func readGKEEntry(value gjson.Result) (e entry, ok bool) {
	if !value.IsObject() || !strings.Contains(value.Raw, gkePayload) {
		return e, false
	}
	fields := map[string]string{}
	var collect func(path, key string, value gjson.Result, depth int)
	collect = func(path, key string, value gjson.Result, depth int) {
		if value.IsObject() && slices.Contains(gkeContainers, path) && depth < maxWrapping {
			fields[path] = ""
			for key, part := range value.ForEach {
				collect(path+normalizeKey(key.Str), key.Str, part, depth+1)
			}
		} else if annotation := e.field("", key, strings.HasPrefix(path, "labels")); annotation != nil {
			*annotation = value.String()
		} else {
			fields[path] = value.String()
		}
	}
	collect("", "", value, 0)

	method, service := fields["protopayloadmethodname"], fields["protopayloadservicename"]
	if method == "" || service != "" && service != "k8s.io" {
		return entry{}, false
	}
	e.gke, e.verb = true, method[strings.LastIndex(method, ".")+1:]
	e.id, e.received = cmp.Or(fields["operationid"], fields["insertid"]), fields["timestamp"]
	e.user, e.agent = fields["protopayloadauthenticationinfoprincipalemail"], fields["protopayloadrequestmetadatacallersupplieduseragent"]
	e.group, e.resource = splitResourceName(fields["protopayloadresourcename"])
	e.code, e.message = fields["protopayloadstatuscode"], fields["protopayloadstatusmessage"]
	if strings.EqualFold(fields["operationlast"], "true") {
		e.stage = "ResponseComplete"
	}
	// The code is gRPC's, where 8 is RESOURCE_EXHAUSTED. Success is 0, which a whole entry may leave out.
	_, hasStatus := fields["protopayloadstatus"]
	_, hasCode := fields["protopayloadstatuscode"]
	if e.code == "8" {
		e.code = "429"
	} else if e.code == "" && (hasStatus || hasCode || service != "") {
		e.code = "200"
	}
	return e, true
}

// splitResourceName reads a name such as core/v1/namespaces/shop/pods/web or apps/v1/deployments.
func splitResourceName(name string) (group, resource string) {
	parts := strings.Split(name, "/")
	if len(parts) < 3 {
		return "", name
	}
	group, resource = parts[0], parts[2]
	if resource == "namespaces" && len(parts) > 4 {
		resource = parts[4]
	}
	if group == "core" {
		group = ""
	}
	return group, resource
}

// gkeWrite reports whether GKE logs the entry by default. It logs reads, and so watches, only in the data_access log.
func (e entry) gkeWrite() bool { return e.gke && e.verb != "get" && e.verb != "list" && !e.watch() }

const noReads = "GKE logs watches and other reads only in the data_access log, which is off by default: turn on Data Access audit logs for the Kubernetes Engine API, and export that log"
