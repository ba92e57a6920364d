// Package disk watches the free space under the data folder.
package disk

import (
	"fmt"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// maxReserve is the space that is kept for work that has been accepted. A small disk keeps a quarter.
const maxReserve = 256 << 20

// Room returns an error if the disk that holds dir is down to its reserve.
func Room(dir string) error {
	usage, err := vfs.Default.GetDiskUsage(dir)
	if err != nil {
		return fmt.Errorf("cannot measure the disk of the data folder: %w", err)
	}
	if reserve := min(maxReserve, usage.TotalBytes/4); usage.AvailBytes < reserve {
		return fmt.Errorf("the disk of the data folder is full: %d MiB are free, and %d MiB are kept for open runs",
			usage.AvailBytes>>20, reserve>>20)
	}
	return nil
}
