package rejections

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/telltale/telltale/internal/printable"
)

// tableClients is how many clients of one group the table names.
const tableClients = 10

// WriteJSON writes the whole summary as one JSON object.
func (s Summary) WriteJSON(w io.Writer) error {
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s); err != nil {
		return err
	}
	_, err := w.Write(printable.WithoutCommands(document.Bytes()))
	return err
}

// WriteTable writes a row for each reason, resource and client, then each group's last message, then the totals.
func (s Summary) WriteTable(w io.Writer) error {
	out := bufio.NewWriter(w) // it keeps the first error for Flush
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(s.Groups) > 0 {
		_, _ = fmt.Fprintln(table, "REASON\tRESOURCE\tUSER\tAGENT\tWATCHES\tFIRST\tLAST")
	}
	var messages []string
	for _, g := range s.Groups {
		for _, c := range fold(g.Clients) {
			product, _, _ := strings.Cut(c.UserAgent, " ")
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
				cell(g.Reason), cell(g.Resource), cell(c.User), cell(product), c.Watches, clock(c.First), clock(c.Last))
		}
		if g.Message != "" {
			messages = append(messages, printable.Line(g.Resource+": "+printable.Cut(g.Message, 400)))
		}
	}
	_ = table.Flush()
	if len(messages) > 0 {
		_, _ = fmt.Fprintf(out, "\nLast messages:\n  %s\n", strings.Join(messages, "\n  "))
	}
	if len(s.Groups) > 0 {
		_, _ = fmt.Fprintln(out)
	}
	_, _ = fmt.Fprintln(out, s.totals())
	return out.Flush()
}

// fold joins the clients that the table has no room for into one row.
func fold(clients []Client) []Client {
	if len(clients) <= tableClients+1 {
		return clients
	}
	rest := Client{User: fmt.Sprintf("(%d more clients)", len(clients)-tableClients)}
	for _, c := range clients[tableClients:] {
		rest.add(c.First)
		rest.add(c.Last)
		rest.Watches += c.Watches - 2
	}
	return append(slices.Clone(clients[:tableClients]), rest)
}

func (s Summary) totals() string {
	text := fmt.Sprintf("%d rejected watches", s.Rejected)
	if s.Rejected == 1 {
		text = "1 rejected watch"
	}
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(s.Reasons)) {
		reasons = append(reasons, fmt.Sprintf("%d %s", s.Reasons[reason], cell(reason)))
	}
	if len(reasons) > 0 {
		text += " (" + strings.Join(reasons, ", ") + ")"
	}
	text += " in " + printable.Count(s.Lines, "line") + " of " + printable.Count(s.Files, "file")
	if s.Damaged > 0 {
		text += "; " + printable.Count(s.Damaged, "damaged line")
	}
	return text
}

// Warnings returns printable lines on what may make the counts wrong.
func (s Summary) Warnings() []string {
	var lines []string
	for _, d := range s.Damage {
		lines = append(lines, printable.Line(fmt.Sprintf("%s:%d: %s", d.File, d.Line, d.Problem)))
	}
	if more := s.Damaged - len(s.Damage); more > 0 {
		lines = append(lines, "and "+printable.Count(more, "more damaged line"))
	}
	for _, name := range s.WithoutReads {
		lines = append(lines, printable.Line(name+" has no reads. "+noReads))
	}
	if s.Approximate {
		lines = append(lines, "too many rejections to remember them all: if the files overlap, some are counted twice")
	}
	return lines
}

func cell(text string) string { return cmp.Or(printable.Line(text), "-") }

func clock(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format("2006-01-02T15:04:05.000Z")
}
