package record

import "fmt"

// Frame is one call in a stack of the subject.
type Frame struct {
	// File is relative to the root of the subject's repository if that could be found, and otherwise as the subject prints it.
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"`
}

// Position is the file and the line, as editors and terminals link them.
func (f Frame) Position() string { return fmt.Sprint(f.File, ":", f.Line) }
