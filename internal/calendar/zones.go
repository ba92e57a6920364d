package calendar

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"
)

// zoneFiles is release 2025c of the IANA Time Zone Database, which is in the public domain, as the Go project packs it.
// It decides when schedules fire, so it is part of the scheduler's rules, and the host's own files are never read.
//
//go:embed zoneinfo.zip
var zoneFiles string

var (
	zoneArchive = sync.OnceValues(func() (*zip.Reader, error) {
		return zip.NewReader(strings.NewReader(zoneFiles), int64(len(zoneFiles)))
	})
	zones sync.Map
)

// Zone returns the time zone with a name like Europe/Berlin. No name is UTC.
func Zone(name string) (*time.Location, error) {
	if name == "" || name == "UTC" {
		return time.UTC, nil
	}
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	archive, err := zoneArchive()
	if err != nil {
		return nil, err
	}
	data, err := fs.ReadFile(archive, fileOf(name))
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %s", name)
	}
	zone, err := time.LoadLocationFromTZData(name, data)
	// Data can spell a name in endless ways.
	if err == nil && name == path.Clean(name) {
		zones.Store(name, zone)
	}
	return zone, err
}

// fileOf knows the other paths under which hosts keep their zones. Nothing may depend on a host's own zone.
func fileOf(name string) string {
	file := path.Clean(name)
	for _, folder := range []string{"posix/", "right/"} {
		file = strings.TrimPrefix(file, folder)
	}
	switch file {
	case "localtime":
		return "UTC"
	case "posixrules":
		return "America/New_York"
	}
	return file
}
