package catalog

import (
	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/runtime/wire"
	"github.com/braidflow/braid/scheduler/internal/record"
	"github.com/braidflow/braid/scheduler/internal/state"
)

// SaveDraft stores a flow's unpublished text, or with none, deletes it. It returns the draft without its text.
func (c *Catalog) SaveDraft(edit *wire.Draft) (*wire.Draft, *wire.Error) {
	if refused := c.checkID(edit.Flow); refused != nil {
		return nil, refused
	}
	if len(edit.Text) > definitions.MaxFileSize {
		return nil, wire.Errorf(wire.TooLarge, "the draft is larger than %d MiB", definitions.MaxFileSize>>20)
	}
	if stored, _ := c.Draft(edit.Flow); stored != nil && stored.Revision != edit.Revision {
		const format = "the draft of %q was changed at %s, after this edit began"
		return nil, wire.Errorf(wire.Conflict, format, edit.Flow, stored.Updated.Format("15:04:05 MST"))
	}
	key := draftPrefix + edit.Flow
	if edit.Text == "" {
		c.state.Delete(key)
		c.state.Remove(key)
		return &wire.Draft{Flow: edit.Flow}, nil
	}
	c.edit(edit.Flow)
	c.state.Add(key)
	// Revisions never repeat, so an edit of a deleted draft cannot pass for one of its successor.
	c.state.Shelve(key, &draft{
		Text: edit.Text, Revision: int(c.turn.Seq), Base: edit.Base, Author: c.turn.ActorName(), Updated: c.turn.Now,
	})
	saved, _ := c.Draft(edit.Flow)
	saved.Text = ""
	return saved, nil
}

// Draft returns a flow's unpublished text.
func (c *Catalog) Draft(id string) (*wire.Draft, *wire.Error) {
	stored := state.Get[draft](c.state, draftPrefix+id)
	if stored == nil {
		return nil, wire.Errorf(wire.NotFound, "the flow %.220q has no draft", id)
	}
	return &wire.Draft{
		Flow: id, Text: stored.Text, Revision: stored.Revision, Base: stored.Base,
		Author: stored.Author, Updated: record.Time(stored.Updated),
	}, nil
}
