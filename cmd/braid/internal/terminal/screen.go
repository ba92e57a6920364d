package terminal

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

// A Screen is a block of lines at the foot of a terminal, which is drawn again in place.
type Screen struct {
	file  *os.File
	drawn int
}

// OpenScreen returns nil unless the file is a terminal that can move its cursor.
func OpenScreen(file *os.File) *Screen {
	screen := &Screen{file: file}
	if width, _ := screen.Size(); width == 0 || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return screen
}

// Size returns the terminal's columns and rows.
func (s *Screen) Size() (width, height int) {
	width, height, _ = term.GetSize(int(s.file.Fd())) // zero, if it is no terminal
	return width, height
}

// A Colour is an ANSI foreground code.
type Colour int

// The colours.
const (
	Plain  Colour = 0
	Faint  Colour = 2
	Red    Colour = 31
	Green  Colour = 32
	Yellow Colour = 33
	Cyan   Colour = 36
)

// A Row is one line of a screen.
type Row struct {
	Text   string
	Colour Colour
}

// Draw replaces the block. With no rows it erases it.
func (s *Screen) Draw(rows []Row) {
	var frame strings.Builder
	if s.drawn > 0 {
		fmt.Fprintf(&frame, "\x1b[%dF\x1b[J", s.drawn)
	}
	width, _ := s.Size()
	for _, row := range rows {
		// A line that wrapped would spoil the count of lines to go back.
		text := Shorten(row.Text, width-1)
		if row.Colour != Plain && os.Getenv("NO_COLOR") == "" {
			text = fmt.Sprintf("\x1b[%dm%s\x1b[0m", row.Colour, text)
		}
		frame.WriteString(text + "\n")
	}
	s.drawn = len(rows)
	_, _ = s.file.WriteString(frame.String()) // progress is a courtesy: the run goes on without it
}
