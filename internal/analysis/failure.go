package analysis

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/analysis/state"
	"github.com/telltale/telltale/internal/printable"
	"github.com/telltale/telltale/internal/record"
)

// This file decides whether something that the subject says is evidence of a failure. The patterns are matched against whole words,
// so "failover" does not match "fail".
var (
	failureName  = regexp.MustCompile(`\b(err|errors?|errored|fail|failed|failing|failures?|degraded|stalled|problems?|faulted|broken|unhealthy|blocked)\b`)
	failureWords = regexp.MustCompile(failureName.String() + `|\b(fails|forbidden|denied|refus\w+|reject\w+|unauthori[sz]ed|not (allowed|authori[sz]ed|permitted)|` +
		`unable|cannot|can t|couldn t|could not|throttl\w+|too many|rate ?limit\w*|time(d )?out|deadline|unavailable|exception)\b`)
	progressWords = regexp.MustCompile(`^$|\b(pending|progress\w*|(a?wait|reconcil|creat|initiali[sz]|provision|deploy|install|updat|upgrad|delet|terminat|` +
		`start|process|prepar|sync|runn|scal|roll|issu|configur|finali[sz]|retry)ing|wait|init|new|unknown|not (yet|ready|installed))\b`)
	conditionPath = regexp.MustCompile(`^(.*\[(.+)\])\.(status|reason|type)$`)
	listItem      = regexp.MustCompile(`\[[^\]]*\]`)
)

// conflictMessage is part of the apiserver's reply to a write that lost a race. That also happens with no fault, so it does not
// count as reporting one.
const conflictMessage = "the object has been modified"

// quoteLength is how many words in a row make a quotation of a reply.
const quoteLength = 4

func spacedWords(text string) string { return strings.Join(printable.Words(text), " ") }

// FaultSignature holds the phrases by which a text can refer to an injected fault.
type FaultSignature struct {
	// quotes are parts of the reply, and names are what the call was about. Each is in the form that phrases returns.
	quotes, names []string
	// kindNames are those of the names that stand for the call's resource, and not for its object.
	kindNames []string
	// kinds is set if the fault is that an object is missing, and has that object's kind.
	kinds []string
}

// phrases returns the forms in which a name can occur in a text that is split into words, such as " config map " and " configmap ".
func phrases(text string) []string {
	words := spacedWords(text)
	return []string{" " + words + " ", " " + strings.ReplaceAll(words, " ", "") + " "}
}

// SignatureOf returns the phrases by which a text can refer to the record's Fault.
func SignatureOf(r *record.Record) (e FaultSignature) {
	hits := r.Hits()
	if r.Fault.Withholds {
		return signatureOfMissing(r)
	} else if len(hits) == 0 {
		return e
	}
	add := func(list *[]string, text string) {
		if len(spacedWords(text)) >= 3 {
			*list = append(*list, phrases(text)...)
		}
	}
	if hit := hits[0]; hit.Reply != "" {
		add(&e.quotes, fmt.Sprint(hit.Status))
		add(&e.quotes, http.StatusText(hit.Status))
		add(&e.quotes, strings.Replace(http.StatusText(hit.Status), "Server ", "", 1)) // as Kubernetes' reason has it
		// The quoted parts of a reply are names, which any text may have.
		words := strings.Fields(hit.Reply)
		add(&e.quotes, hit.Reply)
		for i := range len(words) - quoteLength + 1 {
			if quote := strings.Join(words[i:i+quoteLength], " "); !strings.Contains(quote, `"`) {
				add(&e.quotes, quote)
			}
		}
	}
	resource, _, _ := strings.Cut(r.Fault.Call.Resource, ".")
	if r.Fault.Call.Outside() {
		resource = r.Fault.Call.Resource
	}
	for name := range strings.SplitSeq(resource, "/") {
		for _, plural := range []string{"", "s", "es", "ies"} {
			if singular, ok := strings.CutSuffix(name, plural); ok && name != "{id}" {
				add(&e.names, singular+map[string]string{"ies": "y"}[plural])
			}
		}
	}
	e.kindNames = slices.Clone(e.names)
	if _, name, named := strings.Cut(hits[0].Target, "/"); named {
		add(&e.names, name)
	}
	return e
}

// hasPhrase reports whether a text has one of the phrases. "ConfigMap" matches both "config map" and "configmap".
func hasPhrase(text string, phrases []string) bool {
	forms := " " + spacedWords(text) + " | " + spacedWords(strings.ToLower(text)) + " "
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(forms, phrase) })
}

// Shows reports whether a text is about the fault. A word such as "failed" counts only together with the name of the call's resource
// or object.
func (e FaultSignature) Shows(text string) bool {
	if e.kinds != nil {
		return (hasPhrase(text, e.kinds) || hasPhrase(text, e.names)) && (lackWords.MatchString(spacedWords(text)) || failureWords.MatchString(spacedWords(text)))
	}
	return hasPhrase(text, e.quotes) || failureWords.MatchString(spacedWords(text)) && hasPhrase(text, e.names)
}

// meansFailure reports whether a status field indicates a failure, either by its name or because it is a failed phase or condition.
func meansFailure(f state.Field, status []state.Field) bool {
	if m := conditionPath.FindStringSubmatch(f.Path); m != nil {
		part := func(name string) string {
			if i := slices.IndexFunc(status, func(other state.Field) bool { return other.Path == m[1]+"."+name }); i >= 0 {
				return status[i].Value
			}
			return ""
		}
		if is := part("status"); is == "True" || is == "False" || is == "Unknown" {
			bad, reason := failureName.MatchString(spacedWords(m[2])), spacedWords(part("reason"))
			unready := is == "False" && slices.Contains([]string{"Ready", "Available", "Synced", "Reconciled", "Healthy", "Succeeded"}, m[2])
			return m[3] == "status" && bad && is == "True" ||
				m[3] == "reason" && (!bad || is == "True") && (failureWords.MatchString(reason) || unready && !progressWords.MatchString(reason))
		}
	}
	nothing := slices.Contains([]string{"", "0", "false", "none", "null", "<nil>", "<time>"}, strings.ToLower(state.MaskIDsAndTimes(f.Value)))
	if strings.HasSuffix(f.Path, "].type") || nothing {
		return false
	} else if failureName.MatchString(spacedWords(listItem.ReplaceAllString(f.Path, ""))) {
		return true
	}
	name := printable.Words(f.Path)
	return slices.Contains([]string{"phase", "state", "status", "reason", "result", "health"}, name[len(name)-1]) &&
		len(strings.Fields(f.Value)) <= 2 && failureWords.MatchString(spacedWords(f.Value))
}

// eventField makes an Event comparable with the fields of a status.
func eventField(e record.Event) state.Field {
	return state.Field{Path: fmt.Sprint("Event ", e.Warning, " ", e.Reason), Value: e.Message, Text: true}
}

func (b *Baseline) noteUsual(fields ...state.Field) {
	for _, f := range fields {
		b.Usual[f.Path+" = "+state.MaskIDsAndTimes(f.Value)], b.Usual[f.Path+" ~ "+state.MaskNumbers(f.Value)] = true, true
	}
}

// isUnusual reports whether a field says something that no clean run did. A text that differs only in its numbers counts only if it
// quotes the fault.
func (b *Baseline) isUnusual(f state.Field, e FaultSignature) bool {
	return !b.Usual[f.Path+" = "+state.MaskIDsAndTimes(f.Value)] && (!f.Text || !b.Usual[f.Path+" ~ "+state.MaskNumbers(f.Value)] || hasPhrase(f.Value, e.quotes))
}

// FailuresIn returns the fields of a version's status that are evidence of a failure.
func (b *Baseline) FailuresIn(v record.Version, e FaultSignature) []state.Field {
	status := state.Status(v.Object())
	return slices.DeleteFunc(slices.Clone(status), func(f state.Field) bool {
		if e.kinds != nil {
			return !b.namesMissing(f, e)
		}
		return !b.isUnusual(f, e) || !e.Shows(state.MaskIDsAndTimes(f.Value)) && !meansFailure(f, status)
	})
}

// saysFailing reports whether a status has a text that is evidence of a failure. A count of failures may be of past ones.
func (b *Baseline) saysFailing(v record.Version, e FaultSignature) bool {
	return slices.ContainsFunc(b.FailuresIn(v, e), func(f state.Field) bool { return f.Text })
}

// reportsIn returns the fields of a status that report the fault. Beside a claim that the last reconcile has worked, a condition that
// is merely not ready describes the object's state, and a count or a copy of a reply deep in the status is data. Neither reports anything.
func (b *Baseline) reportsIn(v record.Version, e FaultSignature) []state.Field {
	_, succeeded := passSucceeded(v)
	failures := b.FailuresIn(v, e)
	return slices.DeleteFunc(state.Status(v.Object()), func(f state.Field) bool {
		if !slices.Contains(failures, f) {
			return succeeded || !b.isUnusual(f, e) || !e.inOwnWords(f.Value)
		}
		vague := e.kinds == nil && !e.Shows(state.MaskIDsAndTimes(f.Value)) && !failureName.MatchString(spacedWords(f.Path+" "+f.Value))
		buried := !f.Text || strings.Count(f.Path, ".") > 1 && !strings.HasPrefix(f.Path, "status.conditions") && !failureName.MatchString(spacedWords(f.Path))
		return strings.Contains(f.Value, conflictMessage) || succeeded && (vague || buried)
	})
}

var negation = regexp.MustCompile(`\b(no|not|never|without)\b`)

// inOwnWords reports whether a sentence is about the failed call, though it has nothing of the reply and no word of failure. It names
// the call's kind and says no to something, or names its object too, and speaks neither of progress nor of success.
func (e FaultSignature) inOwnWords(text string) bool {
	words := spacedWords(text)
	return state.IsSentence(text) && hasPhrase(text, e.kindNames) && (negation.MatchString(words) || hasPhrase(text, e.names[len(e.kindNames):])) &&
		!progressWords.MatchString(words) && !successWord.MatchString(words) && !absence.MatchString(words)
}

// otherKeywords matches the words that the rules read and that the other patterns lack: a condition's status, and how runtimes report a crash.
var otherKeywords = regexp.MustCompile(`^(true|false|warning|normal|panic|fatal|traceback|thread|internal|server|requests|conflict|modified)$`)

// IsKeyword reports whether a text is a single word that a rule gives a meaning, such as Failed. Hiding it could change a verdict.
func IsKeyword(text string) bool {
	word := strings.ToLower(text)
	return oneWord.MatchString(word) && slices.ContainsFunc([]*regexp.Regexp{failureWords, progressWords, lackWords, healthyName, ongoingPhase, successWord, finished, otherKeywords},
		func(pattern *regexp.Regexp) bool { return pattern.MatchString(word) })
}
