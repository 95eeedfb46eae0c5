package rejections

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/telltale/telltale/internal/printable"
)

const (
	// maxHeader is more than the names of a table's columns take, in bytes.
	maxHeader = 16 << 10
	// Azure's portal marks a column of times with utcSuffix, and in English (US) writes them as portalTime.
	utcSuffix  = " [UTC]"
	portalTime = "1/2/2006, 3:04:05 PM"
)

// tableSeparator returns the separator of a CSV file that has an entry's fields as its columns, such as Azure's AKSAudit. For any
// other text it returns 0.
func tableSeparator(text *bufio.Reader) rune {
	start, _ := text.Peek(maxHeader) // whoever reads next gets the error again
	header, _, _ := bytes.Cut(start, []byte("\n"))
	if bytes.ContainsAny(header, "{#") {
		return 0
	}
	for _, separator := range ",;\t" {
		reader := csv.NewReader(bytes.NewReader(header))
		reader.Comma = separator
		columns, _ := reader.Read()
		if len(columns) > 1 && isHeader(columns) {
			return separator
		}
	}
	return 0
}

func isHeader(row []string) bool {
	return slices.ContainsFunc(row, func(cell string) bool {
		return len(cell) < 32 && slices.Contains([]string{"verb", "auditid", "protopayloadmethodname"}, normalizeKey(cell))
	})
}

// readTable reads each row as an object whose keys are the header's. It returns the error that ended the reading, and its line.
func readTable(text io.Reader, separator rune, f finder) (line int, err error) {
	limited := &io.LimitedReader{R: text}
	rows := csv.NewReader(limited)
	rows.Comma = separator
	var header []string
	for {
		limited.N = maxValue
		row, err := rows.Read()
		if damage, ok := errors.AsType[*csv.ParseError](err); ok {
			line = damage.Line
			f.report(damage.StartLine, "not a whole row of the table: "+damage.Err.Error())
			continue
		} else if err != nil {
			return line + 1, err
		}
		line, _ = rows.FieldPos(0)
		if header == nil || isHeader(row) { // each of several joined files has one
			header = row
		} else if !f.find(rowAsJSON(header, row), line) {
			f.report(line, "a row of the table, but not an audit entry")
		}
	}
}

func rowAsJSON(header, row []string) gjson.Result {
	fields := make(map[string]string, len(header))
	for i, column := range header {
		name, isTime := strings.CutSuffix(column, utcSuffix)
		fields[name] = row[i]
		if !isTime {
			continue
		}
		if at, err := time.Parse(portalTime, strings.ReplaceAll(row[i], "\u202f", " ")); err == nil {
			fields[name] = at.Format(time.RFC3339Nano)
		}
	}
	return gjson.ParseBytes(printable.JSON(fields))
}
