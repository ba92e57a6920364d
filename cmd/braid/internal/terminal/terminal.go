// Package terminal prints text that may come from anyone, so that it cannot act on the terminal that shows it.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Line escapes every character that could move the cursor, begin a line or reorder text.
// The escapes are JSON's, so an encoded value keeps its meaning.
func Line(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			safe.WriteString(`\n`)
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Lines is Line for text whose line breaks are meant.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Shorten escapes text and cuts it to a width in columns.
func Shorten(text string, width int) string { return runewidth.Truncate(Line(text), width, "…") }

// A Printer writes lines, tables and JSON. It keeps the first error, for Err.
type Printer struct {
	out io.Writer
	err error
}

// New returns a printer.
func New(out io.Writer) *Printer { return &Printer{out: out} }

// Err returns the first failure to print.
func (p *Printer) Err() error { return p.err }

// Text writes text of several lines.
func (p *Printer) Text(text string) { p.write(Lines(strings.TrimSuffix(text, "\n")) + "\n") }

func (p *Printer) write(safe string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.out, safe)
	}
}

// File writes a user's file. Its tabs are kept, since they may be part of its syntax.
func (p *Printer) File(text string) {
	parts := strings.Split(text, "\t")
	for i, part := range parts {
		parts[i] = Lines(part)
	}
	p.write(strings.Join(parts, "\t"))
}

// Linef writes exactly one line.
func (p *Printer) Linef(format string, args ...any) { p.Text(Line(fmt.Sprintf(format, args...))) }

// JSON writes a value on one line.
func (p *Printer) JSON(value any) { p.encode(value, "") }

// IndentedJSON writes a value for people to read.
func (p *Printer) IndentedJSON(value any) { p.encode(value, "  ") }

func (p *Printer) encode(value any, indent string) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil && p.err == nil {
		p.err = err
	}
	p.Text(text.String())
}

// Table writes rows in aligned columns.
func (p *Printer) Table(rows [][]string) {
	for _, line := range Align(rows) {
		p.Text(line)
	}
}

// Align returns each row as a line of escaped, padded cells.
func Align(rows [][]string) []string {
	widths := map[int]int{}
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], runewidth.StringWidth(Line(cell)))
		}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		var line strings.Builder
		for column, cell := range row {
			line.WriteString(runewidth.FillRight(Line(cell), widths[column]+2))
		}
		lines[i] = strings.TrimRight(line.String(), " ")
	}
	return lines
}
