package api

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/runtime/wire"
)

var traceparent = regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// checkQuery refuses a query of which a part would be dropped, and so pass for no filter.
func checkQuery(raw string) *problem {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return refuse(http.StatusBadRequest, "the query cannot be read: %v; percent-encode its values", err)
	}
	for name, values := range query {
		if len(values) > 1 && name != "group" {
			return invalid("the query has %.40q more than once", name)
		}
	}
	return nil
}

// A duration is a wait or a lease.
type duration struct{ length time.Duration }

func (d *duration) UnmarshalText(text []byte) (err error) {
	d.length, err = calendar.ParseDuration(string(text))
	if err != nil || d.length > wire.MaxLease {
		return fmt.Errorf("%.40q is not a duration of up to 24h; write it like 500ms, 30s or 5m", text)
	}
	return nil
}

// A moment is a time or a date.
type moment struct{ at time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	// The plus of a time zone, typed into a URL as it is, arrives as a space.
	m.at, err = calendar.ParseTime(strings.ReplaceAll(string(text), " ", "+"))
	return err
}

// Paging selects part of a list. It is exported because huma reads no other embedded struct.
type Paging struct {
	Limit  int    `query:"limit" minimum:"0" doc:"The most to return, up to 1000."`
	Cursor string `query:"cursor" maxLength:"1000" doc:"The next of the page before."`
}

func (p Paging) page() wire.Page { return wire.Page(p) }
