package main

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/braidflow/braid/definitions/flowfile"
)

// starter's Go files end in .txt, which keeps them out of this module.
//
//go:embed all:starter
var starter embed.FS

// optionalFiles are left alone in a project that has its own.
var optionalFiles = []string{"go.mod", ".gitignore"}

func (a *app) initCommand() *cobra.Command {
	const short = "Write a flow, its test and a worker to start from"
	return newCommand("init [FOLDER]", short, func(_ *cobra.Command, args []string) error {
		folder := cmp.Or(optional(args, 0), ".")
		files, err := starterFiles(folder)
		if err != nil {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(files)) {
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, files[path], 0o644); err != nil {
				return err
			}
			a.out.Linef("wrote %s", path)
		}
		a.out.Text("")
		a.out.Linef("Next, in %s:", folder)
		a.out.Table([][]string{
			{"", "braid test", "tests the flow, with no server"},
			{"", "braid serve --flows flows", "starts Braid and its console"},
			{"", "go run ./worker", "starts the worker, in a second terminal"},
			{"", "braid start hello --wait", "runs the flow, in a third"},
		})
		return nil
	})
}

// starterFiles returns what to write, by path, unless that would overwrite something.
func starterFiles(folder string) (map[string][]byte, error) {
	files := map[string][]byte{}
	add := func(name string, content []byte) error {
		path := filepath.Join(folder, name)
		if _, err := os.Lstat(path); err != nil {
			files[path] = content
		} else if !slices.Contains(optionalFiles, name) {
			return fmt.Errorf("%s exists, so nothing was written; name a new folder", path)
		}
		return nil
	}
	if err := add("flow.schema.json", flowfile.Schema()); err != nil {
		return nil, err
	}
	return files, fs.WalkDir(starter, "starter", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := starter.ReadFile(path)
		if err != nil {
			return err
		}
		return add(strings.TrimSuffix(strings.TrimPrefix(path, "starter/"), ".txt"), content)
	})
}

func (a *app) schemaCommand() *cobra.Command {
	return newCommand("schema", "Print the JSON Schema of flow files, for editors", func(*cobra.Command, []string) error {
		a.out.File(string(flowfile.Schema()))
		return nil
	})
}
