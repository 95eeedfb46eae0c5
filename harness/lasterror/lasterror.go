// Package lasterror has Gomega matchers for an object's status.lastError.
//
// They take any object that encodes to JSON as Kubernetes objects do, typed or unstructured, and understand both
// common forms of the field: Gardener's object with a description and codes, and a plain string. A failure shows
// the error that was there instead.
package lasterror

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"

	"github.com/telltale/telltale/internal/match"
)

// Error is a status.lastError. The plain string form has only a Description.
type Error struct {
	Description string   `json:"description"`
	Codes       []string `json:"codes,omitempty"`
}

// Of reads an object's status.lastError. It is nil if the field is absent, null or an empty string.
func Of(object any) (*Error, error) {
	fields, err := match.Fields[struct {
		Status struct {
			LastError json.RawMessage `json:"lastError"`
		} `json:"status"`
	}](object)
	if err != nil {
		return nil, fmt.Errorf("reading status.lastError: %w", err)
	}

	var found Error
	switch field := fields.Status.LastError; {
	case field == nil, string(field) == "null", string(field) == `""`:
		return nil, nil
	case field[0] == '"':
		err = json.Unmarshal(field, &found.Description)
	default:
		err = json.Unmarshal(field, &found)
	}
	if err != nil {
		return nil, fmt.Errorf("status.lastError is neither a string nor an object with a description and codes: %w", err)
	}
	return &found, nil
}

// BeAbsent matches an object that reports no error.
func BeAbsent() types.GomegaMatcher {
	return that("no lastError", func(e *Error) (bool, string) { return e == nil, description(e) })
}

// BeDescribed matches an error whose description is not blank.
func BeDescribed() types.GomegaMatcher {
	return that("a lastError with a description", func(e *Error) (bool, string) {
		return e != nil && strings.TrimSpace(e.Description) != "", description(e)
	})
}

// Mention matches an error whose description contains text.
func Mention(text string) types.GomegaMatcher {
	return that(fmt.Sprintf("lastError mentions %q", text), func(e *Error) (bool, string) {
		return e != nil && strings.Contains(e.Description, text), description(e)
	})
}

// HaveCodes matches an error with exactly these codes, in any order. With none, it matches an error without a code.
func HaveCodes(codes ...string) types.GomegaMatcher {
	return that(fmt.Sprintf("lastError.codes = %v", set(codes)), func(e *Error) (bool, string) {
		return e != nil && slices.Equal(set(e.Codes), set(codes)), codesOf(e)
	})
}

// HaveNoneOf matches an error that has none of these codes. An object with no error does not match.
func HaveNoneOf(codes ...string) types.GomegaMatcher {
	return that(fmt.Sprintf("a lastError with none of %v", set(codes)), func(e *Error) (bool, string) {
		return e != nil && !slices.ContainsFunc(e.Codes, func(code string) bool { return slices.Contains(codes, code) }), codesOf(e)
	})
}

func set(codes []string) []string { return slices.Compact(slices.Sorted(slices.Values(codes))) }

func description(e *Error) string {
	if e == nil {
		return "no lastError"
	}
	return fmt.Sprintf("lastError = %q", e.Description)
}

func codesOf(e *Error) string {
	if e == nil {
		return "no lastError"
	}
	return fmt.Sprintf("lastError.codes = %v", set(e.Codes))
}

func that(want string, check func(*Error) (bool, string)) types.GomegaMatcher {
	return match.Part(Of, want, check)
}
