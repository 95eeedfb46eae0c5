package engine

import (
	"encoding/json"

	"github.com/telltale/telltale/internal/input/subjectfile"
	"github.com/telltale/telltale/internal/report"
	"github.com/telltale/telltale/internal/stage"
)

// This file has what the parent and its worker send each other, as lines of JSON.

// WorkerCommand is the hidden command with which telltale starts itself as the worker. The worker reads orders from standard input,
// writes messages to messageFD, and stops when standard input closes, as it does if the parent dies. It has a slot for each case that
// runs at once, and each slot has a plane of its own.
const WorkerCommand = "worker"

const messageFD = 3

// order tells a slot what to do.
type order struct {
	Slot int
	// Stop tells the slot to abandon its cases and close. Warm tells it only to start the plane for such cases, and is not answered.
	Stop, Warm bool
	Config     stage.Config
	// NewSubjects are added to those of earlier orders. Each is sent once, since its CRDs can be large.
	NewSubjects []*subjectfile.File
	Cases       []orderedCase
}

type orderedCase struct {
	ID string
	// Subject is an index among all that have been sent.
	Subject    int
	Evidence   string
	Definition json.RawMessage `json:",omitempty"`
}

// messageKind is the kind of a message.
type messageKind int

const (
	// caseBegan and caseEnded are about the case at the message's Index.
	caseBegan messageKind = iota
	caseEnded
	// slotIdle says that the order is done, and the plane is up for another.
	slotIdle
	// slotClosed is a slot's last message.
	slotClosed
)

// message is what a slot tells the parent.
type message struct {
	News        messageKind
	Slot, Index int
	Result      *report.Result `json:",omitempty"`
	// Unusable says whose other cases cannot be checked either.
	Unusable stage.Reach
	// Kept is the kubeconfig of a plane that stays up until standard input closes.
	Kept  string
	Error string
}
