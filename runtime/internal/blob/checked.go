package blob

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"regexp"
)

const word = `[A-Za-z0-9_-]+`

var (
	validName   = regexp.MustCompile(`^(` + word + `/)*` + word + `$`)
	validPrefix = regexp.MustCompile(`^(` + word + `/)*$`)
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
)

// Checked adds what all back ends share: valid names, a checksum at the end of each object, and errors that name it.
func Checked(raw Store) Store { return checked{raw} }

type checked struct{ raw Store }

// checksum covers the name too, so that one object cannot pass for another.
func checksum(name string, data []byte) uint32 {
	return crc32.Update(crc32.Checksum([]byte(name), castagnoli), castagnoli, data)
}

// named runs one operation on a valid name.
func named(verb, name string, operation func() error) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("%q cannot be the name of an object", name)
	}
	if err := operation(); err != nil {
		return fmt.Errorf("cannot %s the object %s: %w", verb, name, err)
	}
	return nil
}

func (c checked) Put(ctx context.Context, name string, data []byte) error {
	return named("write", name, func() error {
		sealed := append(make([]byte, 0, len(data)+crc32.Size), data...)
		return c.raw.Put(ctx, name, binary.BigEndian.AppendUint32(sealed, checksum(name, data)))
	})
}

func (c checked) Get(ctx context.Context, name string) (data []byte, err error) {
	err = named("read", name, func() error {
		sealed, err := c.raw.Get(ctx, name)
		if err != nil {
			return err
		}
		end := len(sealed) - crc32.Size
		if end < 0 || binary.BigEndian.Uint32(sealed[end:]) != checksum(name, sealed[:end]) {
			return ErrCorrupt
		}
		data = sealed[:end]
		return nil
	})
	return data, err
}

func (c checked) Delete(ctx context.Context, name string) error {
	return named("delete", name, func() error { return c.raw.Delete(ctx, name) })
}

func (c checked) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		if !validPrefix.MatchString(prefix) {
			yield(Object{}, fmt.Errorf("%q cannot be a prefix of objects", prefix))
			return
		}
		for object, err := range c.raw.List(ctx, prefix) {
			if err != nil {
				yield(Object{}, fmt.Errorf("cannot list the objects under %q: %w", prefix, err))
				return
			}
			// What has no valid name is somebody else's.
			if validName.MatchString(object.Name) && !yield(object, nil) {
				return
			}
		}
	}
}
