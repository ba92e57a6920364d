package blob

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// drafts is where an object is written before it gets its name. No object's name has a dot.
const drafts = ".drafts"

// A folder keeps each object in a file.
type folder struct {
	dir string
	// tree keeps Delete from removing an empty folder that Put has just made.
	tree sync.RWMutex
}

// OpenFolder keeps objects under a folder, which only this process may use.
func OpenFolder(dir string) (Store, error) {
	f := &folder{dir: dir}
	if err := errors.Join(os.RemoveAll(f.path(drafts)), os.MkdirAll(f.path(drafts), 0o700)); err != nil {
		return nil, fmt.Errorf("cannot use the folder of files: %w", err)
	}
	parent := filepath.Dir(dir)
	return Checked(f), errors.Join(syncFolder(parent), syncFolder(filepath.Dir(parent)))
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func (f *folder) Put(_ context.Context, name string, data []byte) error {
	draft, err := os.CreateTemp(f.path(drafts), "")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = f.place(draft.Name(), name)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // or else the next start does
	}
	return err
}

// place gives a draft its name, durably.
func (f *folder) place(draft, name string) error {
	f.tree.RLock()
	defer f.tree.RUnlock()
	if err := os.MkdirAll(f.path(path.Dir(name)), 0o700); err != nil {
		return err
	}
	if err := os.Rename(draft, f.path(name)); err != nil {
		return err
	}
	for name != "." {
		name = path.Dir(name)
		if err := syncFolder(f.path(name)); err != nil {
			return err
		}
	}
	return nil
}

func syncFolder(dir string) error {
	opened, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

func (f *folder) Get(_ context.Context, name string) ([]byte, error) {
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMissing
	}
	return data, err
}

func (f *folder) Delete(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.tree.Lock()
	defer f.tree.Unlock()
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if os.Remove(f.path(dir)) != nil {
			break // it is not empty
		}
	}
	return nil
}

func (f *folder) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		err := fs.WalkDir(os.DirFS(f.dir), path.Clean(prefix), func(name string, entry fs.DirEntry, err error) error {
			switch {
			case errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return err
			case !entry.IsDir() && !yield(Object{Name: name}, nil):
				return fs.SkipAll
			}
			return ctx.Err()
		})
		if err != nil {
			yield(Object{}, err)
		}
	}
}
