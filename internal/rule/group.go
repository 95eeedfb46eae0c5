package rule

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/telltale/telltale/internal/record"
)

// Identity is what decides whether two violations, or two findings of different shards, are one bug.
type Identity struct {
	IDs []string
	// Symptom, if set, is a SymptomDigest.
	Symptom string
	// Stack, if set, is a StackKey.
	Stack string
}

// StackKey is the same for the violations of one rule that have the same whole stack and the same fix. One line can have two bugs, as when
// a create is not retried and is also made for an owner that is going. It is empty if there is no stack.
func StackKey(rule, fix string, frames []record.Frame) string {
	if len(frames) == 0 {
		return ""
	}
	return fmt.Sprint(rule, fix, frames)
}

// SymptomDigest is the same for violations that look like one bug. It is empty if the violation has no Symptom.
func (v Violation) SymptomDigest() string {
	if v.Symptom == "" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(v.Rule.Name+" "+v.Symptom)))
}

// Group puts items that are one bug together: those that share an id, a symptom or a stack, directly or through others. An informer's list
// and its watch count as one call.
func Group[T any](items []T, identify func(T) Identity) (groups [][]T) {
	for _, item := range items {
		var joined []T
		identity := identify(item)
		groups = slices.DeleteFunc(groups, func(group []T) bool {
			same := slices.ContainsFunc(group, func(other T) bool { return identity.sameBug(identify(other)) })
			if same {
				joined = append(joined, group...)
			}
			return same
		})
		groups = append(groups, append(joined, item))
	}
	return groups
}

func (i Identity) sameBug(other Identity) bool {
	return i.Symptom != "" && i.Symptom == other.Symptom || i.Stack != "" && i.Stack == other.Stack ||
		slices.ContainsFunc(i.IDs, func(id string) bool {
			return slices.Contains(other.IDs, id) || slices.Contains(other.IDs, InformerCounterpart(id))
		})
}

// InformerCounterpart returns the id with "list" in place of "watch", or the reverse.
func InformerCounterpart(id string) string {
	return listAndWatch.Replace(id)
}

var listAndWatch = strings.NewReplacer(".list-", ".watch-", ".watch-", ".list-")
