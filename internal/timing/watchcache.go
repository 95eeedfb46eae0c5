package timing

import "time"

// Prompt is how long an apiserver may take over an answer that it should give at once.
func (f Factor) Prompt() time.Duration { return f.Scale(5 * time.Second) }

// LongHold is how long a watch cache is held for Retry-After to rise. The stock server's clock, which no factor
// shortens, raises it after 12 seconds.
func (f Factor) LongHold() time.Duration { return f.patient(20 * time.Second) }

// Resend is the interval at which a request is repeated while a requirement waits for its answer to change.
const Resend = 50 * time.Millisecond
