package openstack

import "errors"

// Interrupt is [DropReply], but calls meanwhile before it closes the connection: to kill the client just after a write,
// for example. The server waits for meanwhile, which must not call it.
func Interrupt(meanwhile func()) Effect {
	if meanwhile == nil {
		return Effect{err: errors.New("an interruption needs a function to call")}
	}
	return Effect{apply: func(r *request, handle func() reply) reply {
		defer meanwhile()
		return DropReply().apply(r, handle)
	}}
}
