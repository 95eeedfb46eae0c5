package fault

import (
	"time"

	"github.com/telltale/telltale/internal/record"
)

// Killed has one write carried out, and kills the subject before the reply reaches it.
var Killed = &Kind{
	Name: "killed", sentence: "the subject is killed just after %[1]s",
	Cost: time.Second, Fits: writeWithEffect, CanHit: record.Request.Writes, apiKeys: apiCallKeys, outsideKeys: outsideCallKeys, inject: failOnce(true),
}
