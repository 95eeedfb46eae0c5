package fault

import (
	"time"

	"github.com/telltale/telltale/internal/record"
)

// LostReply has one write carried out, and closes the connection in place of the reply.
var LostReply = &Kind{
	Name: "lost-reply", sentence: "%[1]s is applied but its reply is lost, once",
	Cost: time.Second, Fits: writeWithEffect, CanHit: record.Request.Writes, apiKeys: apiCallKeys, outsideKeys: outsideCallKeys, inject: failOnce(false),
}
