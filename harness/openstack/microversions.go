package openstack

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// microversions describes the API versions, all 2.N, that a service accepts. The ranges are those of Nova 26 and Manila 15.
type microversions struct {
	id       string
	min, max int
	// header is the service's own version header. Nova also takes OpenStack-API-Version, with serviceType before the version.
	header, serviceType string
}

var (
	novaVersions   = microversions{"v2.1", 1, 93, "X-OpenStack-Nova-API-Version", "compute"}
	manilaVersions = microversions{"v2.0", 0, 73, "X-OpenStack-Manila-API-Version", ""}

	microversionForm = regexp.MustCompile(`^([1-9]\d*)\.([1-9]\d*|0)$`)
)

const commonVersionHeader = "OpenStack-API-Version"

// document is the service's entry in version discovery.
func (m microversions) document(href string) apiVersion {
	return apiVersion{m.id, "CURRENT", []link{{"self", href}}, fmt.Sprint("2.", m.min), fmt.Sprint("2.", m.max)}
}

// scoped negotiates the version, stores its N in the request, and names the version in the reply.
func (m microversions) scoped(next handler) handler {
	return scoped(func(s *Server, r *request) reply {
		asked := cmp.Or(r.Header.Get(m.header), fmt.Sprint("2.", m.min))
		for entry := range strings.SplitSeq(strings.Join(r.Header.Values(commonVersionHeader), ","), ",") {
			if words := strings.Fields(entry); len(words) == 2 && strings.EqualFold(words[0], m.serviceType) {
				asked = words[1]
			}
		}
		if asked == "latest" && m.serviceType != "" {
			asked = fmt.Sprint("2.", m.max)
		}
		parts := microversionForm.FindStringSubmatch(asked)
		if parts == nil {
			return novaError(http.StatusBadRequest, "API Version String "+asked+" is of invalid format. Must be of format MajorNum.MinorNum.")
		}
		r.microversion, _ = strconv.Atoi(parts[2])
		if parts[1] != "2" || r.microversion < m.min || r.microversion > m.max {
			return novaError(http.StatusNotAcceptable, fmt.Sprintf("Version %s is not supported by the API. Minimum is 2.%d and maximum is 2.%d.", asked, m.min, m.max))
		}
		answer := next(s, r).with(m.header, asked).with("Vary", m.header)
		if m.serviceType != "" {
			answer.with(commonVersionHeader, m.serviceType+" "+asked).Header.Add("Vary", commonVersionHeader)
		}
		return answer
	})
}
