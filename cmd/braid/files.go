package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/braidflow/braid/cmd/braid/internal/terminal"
	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/load"
	"github.com/braidflow/braid/definitions/plan"
)

// mediaTypes holds the extensions of flow files.
var mediaTypes = map[string]string{
	".yaml": "application/yaml", ".yml": "application/yaml", ".json": "application/json",
	".bpmn": "application/xml", ".bpmn20.xml": "application/xml",
}

func mediaType(path string) string {
	for extension, mediaType := range mediaTypes {
		if strings.HasSuffix(strings.ToLower(path), extension) {
			return mediaType
		}
	}
	return ""
}

func isTestFile(path string) bool {
	return mediaType(path) != "" && filepath.Ext(strings.TrimSuffix(path, filepath.Ext(path))) == ".test"
}

func isFlowFile(path string) bool {
	return mediaType(path) != "" && !isTestFile(path) && !strings.HasSuffix(path, ".schema.json")
}

// expand replaces each folder with the wanted files in and below it.
func expand(paths []string, wanted func(path string) bool) (files []string, err error) {
	for _, path := range paths {
		if !isFolder(path) {
			files = append(files, path)
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		var inside []string
		for _, entry := range entries {
			// Hidden names are editors' copies, and the folders behind a Kubernetes volume's links.
			if name := entry.Name(); name[0] != '.' && name != "node_modules" && (entry.IsDir() || wanted(name)) {
				inside = append(inside, filepath.Join(path, name))
			}
		}
		if inside, err = expand(inside, wanted); err != nil {
			return nil, err
		}
		files = append(files, inside...)
	}
	return files, nil
}

func distinct(paths []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		path = filepath.Clean(path)
		repeated := seen[path]
		seen[path] = true
		return repeated
	})
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// A flowFile is a file that compiles.
type flowFile struct {
	path   string
	source []byte
	flows  []*plan.Flow
}

func loadFile(path string) (file flowFile, err error) {
	file.path = path
	if file.source, err = readFile(path, definitions.MaxFileSize); err == nil {
		file.flows, err = load.Flows(file.source)
	}
	return file, inFile(path, err)
}

// loadFiles compiles files and folders that are deployed together. Its error holds the faults of them all.
func loadFiles(paths ...string) (files []flowFile, faults error) {
	paths, err := expand(paths, isFlowFile)
	if err != nil {
		return nil, err
	}
	definedIn := map[string]string{}
	for _, path := range distinct(paths) {
		file, err := loadFile(path)
		for _, flow := range file.flows {
			// The two would replace each other, and make a new version at every deploy.
			if other, taken := definedIn[flow.ID]; taken {
				err = fmt.Errorf("%s and %s both define the flow %q", other, path, flow.ID)
			}
			definedIn[flow.ID] = path
		}
		files = append(files, file)
		faults = errors.Join(faults, err)
	}
	return files, faults
}

// fileFaults print as compilers' errors do, so that editors can follow them.
type fileFaults struct {
	path   string
	faults definitions.Faults
}

func (f fileFaults) Error() string {
	lines := make([]string, len(f.faults))
	for i, fault := range f.faults {
		lines[i] = terminal.Line(fmt.Sprintf("%s:%d:%d: %s", f.path, fault.Line, fault.Column, fault.Message))
	}
	return strings.Join(lines, "\n")
}

// inFile names the file that faults are in. Other errors name it already.
func inFile(path string, err error) error {
	if faults, ok := errors.AsType[definitions.Faults](err); ok {
		return fileFaults{path, faults}
	}
	return err
}
