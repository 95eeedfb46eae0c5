package accept

import (
	"bytes"
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/telltale/telltale/internal/printable"
)

// This file adds entries to the text of a workload. A YAML encoder would also change its blank lines, indentation and quotes.

const acceptedKey = "accepted"

// byteOrderMarks are those that the YAML parser reads. Each encoding writes its mark again.
var byteOrderMarks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// insert returns a workload with more entries at the end of accepted. It refuses to return one that differs in any other value.
func insert(data []byte, ids []string, why string) ([]byte, error) {
	charset := encoding.Nop
	for mark, marked := range byteOrderMarks {
		if bytes.HasPrefix(data, []byte(mark)) {
			charset = marked
		}
	}
	text, err := charset.NewDecoder().String(string(data))
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	e := editor{text: text, newline: cmp.Or(newline.FindString(text), "\n"), ids: ids, why: why}
	edited := ""
	if len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode && len(document.Content[0].Content) > 0 {
		edited = e.addTo(document.Content[0])
	}
	if !e.onlyAdds(edited) {
		return nil, errors.New("the entries cannot be added without changing something else, as when accepted is an alias or is merged in; " +
			"report.html has the lines to add yourself")
	}
	return charset.NewEncoder().Bytes([]byte(edited))
}

var (
	newline = regexp.MustCompile(`\r\n|\n|\r`)
	// yamlLine is a line with its break, as the YAML parser counts them.
	yamlLine = regexp.MustCompile(`[^\r\n\x{85}\x{2028}\x{2029}]*(\r\n|[\r\n\x{85}\x{2028}\x{2029}]|$)`)
	// documentEnd is a line that ends a YAML document.
	documentEnd = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	// flowToken is a token in flow style: a quoted text, a comment, a sign, or a plain text.
	flowToken = regexp.MustCompile(`"(?s:\\.|[^"\\])*"|'(''|[^'])*'|#[^\r\n]*|[{}\[\],:]|[^\s{}\[\],:]([ \t]+[^\s{}\[\],:#]|[^\s{}\[\],:])*`)
)

// editor has a file's text, and the entries to add.
type editor struct {
	text, newline string
	ids           []string
	why           string
}

// addTo returns the text with the entries.
func (e editor) addTo(root *yaml.Node) string {
	var key, value, nextKey *yaml.Node
	for i := 0; i < len(root.Content); i += 2 {
		if root.Content[i].Value == acceptedKey {
			key, value = root.Content[i], root.Content[i+1]
		} else if key != nil && nextKey == nil {
			nextKey = root.Content[i]
		}
	}
	flow, indent := root.Style&yaml.FlowStyle != 0, root.Content[0].Column-1
	switch {
	case key == nil && flow:
		return e.appendToFlow(root, quote(acceptedKey)+": {"+strings.Join(e.flowEntries(), ", ")+"}")
	case key == nil:
		return e.insertLines(e.endOfDocument(root), strings.Repeat(" ", indent)+acceptedKey+":"+e.newline+e.blockEntries(indent+2))
	case value.Kind == yaml.MappingNode && value.Style&yaml.FlowStyle != 0:
		return e.appendToFlow(value, e.flowEntries()...)
	case value.Kind == yaml.MappingNode:
		return e.insertLines(e.endOfValue(root, nextKey), e.blockEntries(value.Content[0].Column-1))
	case value.Kind != yaml.ScalarNode:
		return e.text
	}
	// The value is a null, which may be written as a word.
	from := e.offset(value)
	before, after := e.text[:from], strings.TrimPrefix(e.text[from:], value.Value)
	if flow {
		return strings.TrimRight(before, " ") + " {" + strings.Join(e.flowEntries(), ", ") + "}" + after
	} else if value.Value != "" {
		e.text = strings.TrimRight(before, " ") + after
	}
	return e.insertLines(e.endOfValue(root, nextKey), e.blockEntries(indent+2))
}

func (e editor) lines() []string { return yamlLine.FindAllString(e.text, -1) }

// offset returns the index of a node's first byte.
func (e editor) offset(node *yaml.Node) int {
	start := len(strings.Join(e.lines()[:min(node.Line-1, len(e.lines()))], ""))
	rest := []rune(e.text[start:])
	return start + len(string(rest[:min(node.Column-1, len(rest))]))
}

// endOfDocument counts the lines up to the end of the document.
func (e editor) endOfDocument(root *yaml.Node) int {
	lines := e.lines()
	if i := slices.IndexFunc(lines[root.Line:], documentEnd.MatchString); i >= 0 {
		return root.Line + i
	}
	return len(lines)
}

// endOfValue counts the lines up to the end of the value before a key of the root, or before the end if the key is nil. Blank lines,
// and comments that are not indented, belong to what follows.
func (e editor) endOfValue(root, nextKey *yaml.Node) int {
	lines, end := e.lines(), e.endOfDocument(root)
	if nextKey != nil {
		end = nextKey.Line - 1
	}
	for ; end > 0; end-- {
		line := lines[end-1]
		if rest := strings.TrimSpace(line); rest != "" && (rest[0] != '#' || strings.Index(line, "#") >= root.Content[0].Column) {
			break
		}
	}
	return end
}

// insertLines puts whole lines after the first count lines.
func (e editor) insertLines(count int, added string) string {
	lines := e.lines()
	return e.terminated(strings.Join(lines[:count], "")) + added + strings.Join(lines[count:], "")
}

// terminated gives a text's last line a break if it has none.
func (e editor) terminated(text string) string {
	if strings.HasSuffix(text, "\n") || strings.HasSuffix(text, "\r") {
		return text
	}
	return text + e.newline
}

func (e editor) blockEntries(indent int) (lines string) {
	for _, id := range e.ids {
		lines += strings.Repeat(" ", indent) + plainOrQuoted(id) + ": " + plainOrQuoted(e.why) + e.newline
	}
	return lines
}

// flowEntries are valid as JSON too.
func (e editor) flowEntries() (entries []string) {
	for _, id := range e.ids {
		entries = append(entries, quote(id)+": "+quote(e.why))
	}
	return entries
}

// appendToFlow adds entries to a mapping in braces. Each gets a line of its own if the last key has one.
func (e editor) appendToFlow(mapping *yaml.Node, entries ...string) string {
	start, depth := e.offset(mapping), 0
	last, end := "", start // the last token before the closing brace
	for _, place := range flowToken.FindAllStringIndex(e.text[start:], -1) {
		token := e.text[start+place[0] : start+place[1]]
		if token == "{" || token == "[" {
			depth++
		} else if token == "}" || token == "]" {
			depth--
			if depth == 0 {
				break
			}
		}
		if token[0] != '#' {
			last, end = token, start+place[1]
		}
	}
	gap, comment := " ", ""
	if n := len(mapping.Content); n > 0 {
		key := mapping.Content[n-2]
		if indent := string([]rune(e.lines()[key.Line-1])[:key.Column-1]); strings.TrimSpace(indent) == "" {
			gap, comment = e.newline+indent, trailingComment.FindString(e.text[end:])
		}
	}
	added := strings.Join(entries, ","+gap)
	switch last {
	case "{":
	case ",":
		added = comment + gap + added + ","
	default:
		added = "," + comment + gap + added
	}
	return e.text[:end] + added + e.text[end+len(comment):]
}

// trailingComment is one that ends the present line.
var trailingComment = regexp.MustCompile(`^[ \t]+#[^\r\n]*`)

func quote(text string) string { return string(printable.JSON(text)) }

func plainOrQuoted(text string) string {
	if plain, err := yaml.Marshal(text); err == nil && string(plain) == text+"\n" {
		return text
	}
	return quote(text)
}

// onlyAdds reports whether an edited text has the values of the original, and the entries.
func (e editor) onlyAdds(edited string) bool {
	var want, got map[string]any
	if yaml.Unmarshal([]byte(e.terminated(e.text)), &want) != nil || yaml.Unmarshal([]byte(e.terminated(edited)), &got) != nil || want == nil {
		return false
	}
	accepted, _ := want[acceptedKey].(map[string]any)
	if accepted == nil {
		accepted = map[string]any{}
	}
	for _, id := range e.ids {
		accepted[id] = e.why
	}
	want[acceptedKey] = accepted
	return reflect.DeepEqual(want, got)
}
