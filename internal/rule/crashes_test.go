package rule

import (
	"testing"

	"github.com/telltale/telltale/internal/record"
)

func TestCrashes(t *testing.T) {
	const crash = "crashes.create.create-configmaps"
	ends := func(code int, output string) story { return refused.with(says(2, output), exits(2, code, 0)) }
	verdicts{
		"Go":            {ends(2, "panic: nil map\n\ngoroutine 1 [running]:"), crash},
		"Go's runtime":  {ends(2, "fatal error: concurrent map writes"), crash},
		"Python":        {ends(1, "Traceback (most recent call last):\n  File \"op.py\", line 9, in <module>\n    main()\nKeyError: 'reason'"), crash},
		"Java":          {ends(1, "Exception in thread \"main\" java.lang.NullPointerException\n\tat Op.main(Op.java:3)"), crash},
		"Node":          {ends(1, "TypeError: x is undefined\n    at op.js:3:1\n\nNode.js v22.1.0"), crash},
		"Rust":          {ends(101, "thread 'main' panicked at src/main.rs:2:5:\nno"), crash},
		"Ruby":          {ends(1, "op.rb:3:in 'main': undefined method 'x' for nil (NoMethodError)"), crash},
		".NET":          {ends(1, "Unhandled exception. System.NullReferenceException"), crash},
		"PHP":           {ends(255, "PHP Fatal error:  Uncaught TypeError: no"), crash},
		"a signal":      {refused.with(exits(2, 0, 11)), crash},
		"under a shell": {ends(139, ""), crash},
		"recovered":     {refused.with(says(2, `{"level":"error","msg":"Observed a panic","panic":"nil map"}`)), crash},
		"in a thread":   {refused.with(says(2, "Exception in thread Thread-1 (follow):")), crash},
		"with no fault": {clean.with(says(2, "panic: nil map [recovered]")), "crashes.clean"},

		"an exit with the cause":   {ends(1, "cannot go on: forbidden"), ""},
		"klog's Fatal":             {ends(255, "F1226 main.go:3] forbidden\ngoroutine 1 [running]:"), ""},
		"client-go's logged error": {ends(1, `E1226 "Unhandled Error" err="forbidden"`), ""},
		"a logged exception":       {ends(1, "ERROR: forbidden\nTraceback (most recent call last):\n  File \"op.py\", line 3, in make\nRefused: 403"), ""},
		"one that it lives with":   {refused.with(says(2, "Traceback (most recent call last):\n  File \"op.py\", line 9, in <module>\nRefused: 403")), ""},
		"the word":                 {refused.with(says(2, "recoverPanic: true, no need to panic")), ""},
	}.check(t, clean)
}

func TestAPanicThatEndsAFailedStartIsDisputed(t *testing.T) {
	panics := func(why string) story {
		return refused.with(func(r *record.Record) { r.Faults[0].Own = true }, says(2, "panic: "+why+"\n\ngoroutine 1 [running]:\nmain.main()"), exits(2, 2, 0))
	}
	named := panics("configmaps is forbidden")
	const finding = "crashes.create.create-configmaps"
	verdicts{
		"with the cause":     {named, ""},
		"a nil pointer":      {panics("runtime error: invalid memory address or nil pointer dereference"), finding},
		"after it has begun": {named.with(request(1.5, record.Call{Verb: "patch", Resource: "widgets"}, "ns/w", 200)), finding},
	}.check(t, clean)
	shared := named.with(func(r *record.Record) { r.Faults[0].Own = false })
	verdicts{"a call that is only for the objects": {shared, finding}}.check(t, clean)
	verdicts{"a call that is for its start too": {shared, ""}}.check(t, clean, request(0.5, creates, "ns/c", 201))
	verdicts{"with the cause": {named, finding}}.checkStrict(t, clean)
}

func TestAnExitOnTheFaultsOwnErrorInOtherLanguages(t *testing.T) {
	const finding, traceback = "crashes.create.create-configmaps", "Traceback (most recent call last):\n  File \"op.py\", line 9, in <module>\n"
	working := func(output string) story { return refused.with(says(2, output), exits(2, 1, 0)) }
	starting := func(output string) story {
		return working(output).with(func(r *record.Record) { r.Faults[0].Own = true })
	}
	verdicts{
		"Python at its start":       {starting(traceback + "ApiException: (403)"), ""},
		"Java at its start":         {starting("Exception in thread \"main\" OperatorException: no\nCaused by: ClientException: Forbidden"), ""},
		"Node at its start":         {starting("Error: HTTP-Code: 403\n    at op.js:3:1\n\nNode.js v22.1.0"), ""},
		"a mistake in handling it":  {starting("ApiException: (403)\n" + traceback + "KeyError: 'reason'"), finding},
		"later, and not caught":     {working(traceback + "ApiException: (403)"), finding},
		"later, logged on purpose":  {working("ERROR:root:giving up\n" + traceback + "ApiException: (403)"), ""},
		"a mistake after that line": {working("ERROR:root:giving up\n" + traceback + "KeyError: 'reason'"), finding},
		"logged long before":        {refused.with(says(2, traceback+"KeyError: 'reason'"), says(9, "giving up: 403"), exits(9, 1, 0)), ""},
	}.check(t, clean)
}
