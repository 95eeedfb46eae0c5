package fault

import "time"

// Killed has one write carried out, and kills the subject before the reply reaches it.
var Killed = &Kind{
	Name: "killed", sentence: "the subject is killed just after %[1]s",
	Cost: time.Second, Fits: writeWithEffect, apiKeys: apiCallKeys, outsideKeys: outsideCallKeys, inject: failOnce(true),
}
