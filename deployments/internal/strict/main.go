// Command strict reads Dockerfiles with BuildKit's own parser and linter, and Kubernetes manifests
// into the API's own types. It is a module apart so that Braid does not depend on either.
package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
)

func main() {
	for _, path := range os.Args[1:] {
		check := checkManifests
		if filepath.Base(path) == "Dockerfile" {
			check = checkDockerfile
		}
		content, err := os.ReadFile(path)
		if err == nil {
			err = check(bytes.NewReader(content))
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", path, err)
			os.Exit(1)
		}
	}
}

func checkDockerfile(file io.Reader) (faults error) {
	parsed, err := parser.Parse(file)
	if err != nil {
		return err
	}
	lint := linter.New(&linter.Config{Warn: func(rule, _, _, message string, _ []parser.Range) {
		faults = errors.Join(faults, fmt.Errorf("%s: %s", rule, message))
	}})
	_, _, err = instructions.Parse(parsed.AST, lint)
	return errors.Join(err, faults)
}

func checkManifests(file io.Reader) error {
	scheme := runtime.NewScheme()
	if err := errors.Join(apps.AddToScheme(scheme), core.AddToScheme(scheme), policy.AddToScheme(scheme)); err != nil {
		return err
	}
	decoder := serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer()
	documents := yaml.NewYAMLReader(bufio.NewReader(file))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			_, _, err = decoder.Decode(document, nil, nil)
		}
		if err != nil {
			return err
		}
	}
}
