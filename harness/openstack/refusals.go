package openstack

import (
	"fmt"
	"net/http"
	"strings"
)

const (
	needsAuthentication = "The request you have made requires authentication."

	// What sapcc/openstack-rate-limit-middleware sends. OpenStack itself limits no rates.
	rateLimited = `{"error":{"status":"429 Too Many Requests","message":"Too Many Requests"}}`
	// What HAProxy sends when no backend is up.
	noBackend = "<html><body><h1>503 Service Unavailable</h1>\nNo server is available to handle this request.\n</body></html>\n"

	unknownPathPage = "<!doctype html>\n<html lang=en>\n<title>404 Not Found</title>\n<h1>Not Found</h1>\n" +
		"<p>The requested URL was not found on the server. If you entered the URL manually please check your spelling and try again.</p>\n"
)

// refusal is what the called service, or what usually stands in front of it, sends with a status.
func (r *request) refusal(status int) reply {
	switch {
	case status == http.StatusUnauthorized:
		return r.unauthenticated(needsAuthentication)
	case status == http.StatusTooManyRequests:
		return raw(status, "application/json", rateLimited).with("Retry-After", "1")
	case status == http.StatusServiceUnavailable && r.route.Service != Network:
		return raw(status, "text/html", noBackend)
	}
	switch r.route.Service {
	case Identity:
		return keystoneRefusal(status, r.action())
	case Network:
		return neutronRefusal(status, r.action())
	case LoadBalancer:
		return octaviaRefusal(status)
	default:
		return novaRefusal(status, r.action())
	}
}

// action names the call as a policy rule does: create_network.
func (r *request) action() string {
	segments := strings.Split(r.route.Path, "/")
	noun := segments[len(segments)-1]
	if noun == "{id}" || noun == "detail" {
		noun = segments[len(segments)-2]
	}
	if strings.Contains(noun, "_") {
		return noun // an action of its own, such as add_router_interface
	}
	verb := map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodDelete: "delete"}[r.Method]
	if verb == "" {
		verb = "get"
	}
	return verb + "_" + strings.ReplaceAll(strings.TrimSuffix(noun, "s"), "-", "_")
}

type keystoneProblem struct {
	Code     int           `json:"code"`
	Identity *pluginDetail `json:"identity,omitempty"` // set when an authentication plugin raised the error
	Message  string        `json:"message"`
	Title    string        `json:"title"`
}

type pluginDetail struct {
	Methods []string `json:"methods,omitempty"`
}

func (r *request) pluginError(message string, detail pluginDetail) reply {
	const status = http.StatusUnauthorized
	return r.challenge(wrapped(status, "error", keystoneProblem{status, &detail, message, http.StatusText(status)}))
}

func keystoneError(status int, message string) reply {
	return wrapped(status, "error", keystoneProblem{Code: status, Message: message, Title: http.StatusText(status)})
}

func (r *request) unauthenticated(message string) reply {
	return r.challenge(keystoneError(http.StatusUnauthorized, message))
}

func (r *request) challenge(answer reply) reply {
	return answer.with("WWW-Authenticate", fmt.Sprintf("Keystone uri=%q", r.base+"/v3"))
}

func keystoneMalformed(attribute, target string) reply {
	return keystoneError(http.StatusBadRequest, "Expecting to find "+attribute+" in "+target+". The server could not comply "+
		"with the request since it is either malformed or otherwise incorrect. The client is assumed to be in error.")
}

func keystoneUnknownPath() reply {
	return raw(http.StatusNotFound, "text/html; charset=utf-8", unknownPathPage)
}

func keystoneRefusal(status int, action string) reply {
	switch status {
	case http.StatusForbidden:
		return keystoneError(status, "You are not authorized to perform the requested action: identity:"+action+".")
	case http.StatusInternalServerError:
		return keystoneError(status, "An unexpected error prevented the server from fulfilling your request.")
	default:
		return keystoneError(status, http.StatusText(status)+".")
	}
}

func neutronError(status int, kind, message string) reply {
	return wrapped(status, "NeutronError", struct {
		Type    string `json:"type"`
		Message string `json:"message"`
		Detail  string `json:"detail"`
	}{Type: kind, Message: message})
}

func neutronRefusal(status int, action string) reply {
	kind := "HTTP" + strings.ReplaceAll(http.StatusText(status), " ", "")
	switch status {
	case http.StatusForbidden:
		return neutronError(status, "PolicyNotAuthorized", "rule:"+action+" is disallowed by policy")
	case http.StatusNotFound:
		return neutronError(status, kind, "The resource could not be found.")
	case http.StatusConflict:
		return neutronError(status, kind, "There was a conflict when trying to complete your request.")
	case http.StatusInternalServerError:
		return neutronError(status, kind, "Request Failed: internal server error while processing your request.")
	case http.StatusServiceUnavailable:
		return neutronError(status, "ServiceUnavailable", "The service is unavailable.")
	default:
		return neutronError(status, kind, http.StatusText(status)+".")
	}
}

// novaError has the shape that Nova and Manila share.
func novaError(status int, message string) reply {
	name := map[int]string{
		http.StatusBadRequest: "badRequest", http.StatusForbidden: "forbidden", http.StatusNotFound: "itemNotFound",
		http.StatusConflict: "conflictingRequest", http.StatusRequestEntityTooLarge: "overLimit",
	}[status]
	if name == "" {
		name = "computeFault"
	}
	return wrapped(status, name, struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}{status, message})
}

func novaRefusal(status int, action string) reply {
	switch status {
	case http.StatusForbidden:
		return novaError(status, "Policy doesn't allow "+action+" to be performed.")
	case http.StatusInternalServerError:
		return novaError(status, "The server has either erred or is incapable of performing the requested operation.")
	default:
		return novaError(status, http.StatusText(status)+".")
	}
}

func octaviaRefusal(status int) reply {
	problem := struct {
		Code      string  `json:"faultcode"`
		Message   string  `json:"faultstring"`
		DebugInfo *string `json:"debuginfo"`
	}{Code: "Client", Message: http.StatusText(status)}
	if status >= http.StatusInternalServerError {
		problem.Code = "Server"
	}
	if status == http.StatusForbidden {
		problem.Message = "Policy does not allow this request to be performed."
	}
	return encoded(status, problem)
}
