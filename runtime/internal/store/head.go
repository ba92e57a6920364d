package store

import (
	"fmt"

	"github.com/braidflow/braid/scheduler"
)

// Format is stored with every head, so that an earlier release stops before it logs or changes anything.
const Format = scheduler.Version

// String is the head as it is stored. The zero head, of a partition never written, is empty.
func (h Head) String() string {
	if h == (Head{}) {
		return ""
	}
	return fmt.Sprintf("%d %d %d %q", Format, h.Epoch, h.Position, h.Mark)
}

// ParseHead reads a stored head.
func ParseHead(text string) (head Head, err error) {
	if text == "" {
		return head, nil
	}
	var format int
	_, err = fmt.Sscanf(text, "%d %d %d %q", &format, &head.Epoch, &head.Position, &head.Mark)
	if format > Format {
		return head, fmt.Errorf("%w: the store has format %d, and this release reads up to %d; upgrade Braid",
			scheduler.ErrLaterRelease, format, Format)
	}
	if err != nil {
		return head, fmt.Errorf("the store's head %q is damaged: %w", text, err)
	}
	return head, nil
}
