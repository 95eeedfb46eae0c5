// Package audit reads a kube-apiserver's audit log as it grows, and has Gomega matchers for its entries.
package audit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/telltale/telltale/internal/timing"
)

// maxLine is the longest line that is read; a longer one counts as damaged. An entry holds at most two bodies of 3 MiB.
const maxLine = 64 << 20

// Log follows an audit log in JSON lines. It reads only when asked, and is safe for concurrent use.
//
// A line that is still being written is left for later. When the file is rotated or truncated, reading goes on in the
// new one; a file that both came and went between two calls is missed.
type Log struct {
	mu      sync.Mutex
	path    string
	file    *os.File
	reader  *bufio.Reader
	offset  int64
	line    []byte // the unfinished line
	discard bool   // whether the rest of the unfinished line is to be dropped
	entries Entries
	byID    map[string][]int
	damaged int
}

// Open follows a log from its first line.
func Open(path string) (*Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("opening the audit log: %w", err)
	}
	return &Log{path: path, file: file, reader: bufio.NewReaderSize(file, 64<<10), byID: map[string][]int{}}, nil
}

// Tail follows a log from its present end.
func Tail(path string) (*Log, error) {
	l, err := Open(path)
	if err != nil {
		return nil, err
	}
	last := []byte{'\n'}
	l.offset, err = l.file.Seek(0, io.SeekEnd)
	if err == nil && l.offset > 0 {
		_, err = l.file.ReadAt(last, l.offset-1)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening the audit log: %w", err), l.Close())
	}
	l.discard = last[0] != '\n'
	return l, nil
}

// Close closes the file.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}

// Entries returns every entry so far, in the log's order. It suits Gomega's Eventually. Do not change the result.
func (l *Log) Entries() (Entries, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.catchUp()
	return slices.Clip(l.entries), err
}

// Damaged counts the lines so far that were not audit entries, and were passed over.
func (l *Log) Damaged() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.damaged
}

// Find waits until the request whose response had the given Audit-Id header is complete, and returns its stages. If
// ctx ends first, it returns the stages that there are, and an error.
func (l *Log) Find(ctx context.Context, auditID string) (stages Entries, err error) {
	_, cause := timing.Wait(ctx, timing.Poll, timing.Forever, func() bool {
		stages, err = l.stages(auditID)
		return err != nil || slices.ContainsFunc(stages, isFinal)
	})
	if cause != nil {
		err = fmt.Errorf("waiting for request %q to complete in the audit log: %w", auditID, cause)
	}
	return stages, err
}

func isFinal(entry Entry) bool {
	return entry.Stage == auditv1.StageResponseComplete || entry.Stage == auditv1.StagePanic
}

func (l *Log) stages(auditID string) (stages Entries, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err = l.catchUp()
	for _, index := range l.byID[auditID] {
		stages = append(stages, l.entries[index])
	}
	return stages, err
}

func (l *Log) catchUp() error {
	// Look for a successor first: once there is one, the old file is complete.
	open, err := l.file.Stat()
	if err != nil {
		return fmt.Errorf("reading the audit log: %w", err)
	}
	named, err := os.Stat(l.path)
	replaced := err == nil && (!os.SameFile(open, named) || named.Size() < l.offset)
	if err := l.drain(); err != nil || !replaced {
		return err
	}
	file, err := os.Open(l.path)
	if err != nil {
		return fmt.Errorf("following the rotated audit log: %w", err)
	}
	l.endLine()
	_ = l.file.Close()
	l.file, l.offset = file, 0
	l.reader.Reset(file)
	return l.drain()
}

func (l *Log) drain() error {
	for {
		piece, err := l.reader.ReadSlice('\n')
		l.offset += int64(len(piece))
		if !l.discard {
			l.line = append(l.line, piece...)
		}
		if len(l.line) > maxLine {
			l.line, l.discard = nil, true
			l.damaged++
		}
		switch {
		case err == nil:
			l.endLine()
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return fmt.Errorf("reading the audit log: %w", err)
		}
	}
}

func (l *Log) endLine() {
	line := bytes.TrimSpace(bytes.TrimPrefix(l.line, []byte("\ufeff")))
	l.line, l.discard = l.line[:0], false
	if len(line) == 0 {
		return
	}
	var entry Entry
	if json.Unmarshal(line, &entry) != nil || entry.AuditID == "" {
		l.damaged++
		return
	}
	l.byID[string(entry.AuditID)] = append(l.byID[string(entry.AuditID)], len(l.entries))
	l.entries = append(l.entries, entry)
}
