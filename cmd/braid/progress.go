package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/braidflow/braid/cmd/braid/internal/terminal"
	"github.com/braidflow/braid/runtime/wire"
)

// A progress shows a run as it goes.
type progress interface {
	show(run *wire.Run)
	// note prints lines that stay.
	note(lines ...string)
}

func (a *app) newProgress() progress {
	plain := &plainProgress{notes: a.notes, shown: map[string]string{}}
	if screen := terminal.OpenScreen(os.Stderr); screen != nil {
		return &liveProgress{plain, screen}
	}
	return plain
}

func nodeCells(id string, node wire.Node) []string {
	var attempt string
	if node.Attempts > 1 {
		attempt = "attempt " + count(node.Attempts)
	}
	return []string{id, string(node.Status), elapsed(node.Queued, node.Ended), join("; ", attempt, remarks(node))}
}

// plainProgress prints a line when it finds a node changed.
type plainProgress struct {
	notes *terminal.Printer
	shown map[string]string
}

func (p *plainProgress) show(run *wire.Run) {
	for _, id := range inOrder(run.Nodes) {
		node := run.Nodes[id]
		cells := nodeCells(id, node)
		if !node.Status.Ended() {
			cells[2] = ""
		}
		if line := join("  ", cells...); node.Status != wire.Pending && line != p.shown[id] {
			p.shown[id] = line
			p.note(line)
		}
	}
}

func (p *plainProgress) note(lines ...string) {
	for _, line := range lines {
		p.notes.Linef("%s", line)
	}
}

// liveProgress keeps a table of the nodes up to date.
type liveProgress struct {
	*plainProgress
	screen *terminal.Screen
}

// looks also ranks the statuses, for a flow with more nodes than the terminal has lines.
var looks = map[wire.Status]struct {
	symbol string
	colour terminal.Colour
	rank   int
}{
	wire.Failed: {"✗", terminal.Red, 0}, wire.Running: {"●", terminal.Cyan, 1}, wire.Waiting: {"◔", terminal.Yellow, 2},
	wire.Queued: {"○", terminal.Yellow, 3}, wire.Pending: {"·", terminal.Faint, 4}, wire.Completed: {"✓", terminal.Green, 5},
	wire.Cancelled: {"⊘", terminal.Faint, 6}, wire.Skipped: {"–", terminal.Faint, 7},
}

func (p *liveProgress) show(run *wire.Run) {
	ids := inOrder(run.Nodes)
	_, height := p.screen.Size()
	room := max(1, height-3)
	if len(ids) > room {
		slices.SortStableFunc(ids, func(a, b string) int {
			return cmp.Compare(looks[run.Nodes[a].Status].rank, looks[run.Nodes[b].Status].rank)
		})
	}
	cells := make([][]string, min(len(ids), room))
	for i := range cells {
		cells[i] = nodeCells(ids[i], run.Nodes[ids[i]])
	}
	var rows []terminal.Row
	for i, line := range terminal.Align(cells) {
		look := looks[run.Nodes[ids[i]].Status]
		rows = append(rows, terminal.Row{Text: look.symbol + " " + line, Colour: look.colour})
	}
	if len(ids) > room {
		rows = append(rows, terminal.Row{Text: fmt.Sprintf("  %d of %d nodes have ended", ended(run), len(ids))})
	}
	p.screen.Draw(rows)
}

func (p *liveProgress) note(lines ...string) {
	p.screen.Draw(nil)
	p.plainProgress.note(lines...)
}

func ended(run *wire.Run) (count int) {
	for _, node := range run.Nodes {
		if node.Status.Ended() {
			count++
		}
	}
	return count
}
