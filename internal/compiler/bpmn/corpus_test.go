package bpmn_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/internal/compiler"
)

func corpus(t testing.TB, folder string) map[string][]byte {
	t.Helper()
	root, isSet := os.LookupEnv("BRAID_CORPUS")
	if !isSet {
		t.Skip("set BRAID_CORPUS to the folder of public test files")
	}
	paths, err := filepath.Glob(filepath.Join(root, "bpmn", folder, "*.bpmn*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "BRAID_CORPUS has no bpmn/%s", folder)
	files := map[string][]byte{}
	for _, path := range paths {
		files[filepath.Base(path)], err = os.ReadFile(path)
		require.NoError(t, err)
	}
	return files
}

func TestReferenceModelsCompileOrAreRefusedWithReasons(t *testing.T) {
	var compiled []string
	for name, source := range corpus(t, "miwg") {
		_, err := compiler.Flows(source)
		if err == nil {
			compiled = append(compiled, name)
			continue
		}
		faults, ok := errors.AsType[definitions.Faults](err)
		require.True(t, ok, name)
		for _, fault := range faults {
			require.NotEmpty(t, fault.Node, "%s: %s", name, fault.Message)
			require.Contains(t, fault.Message, fault.Node)
			require.Greater(t, fault.Line, 1)
		}
	}
	require.ElementsMatch(t, []string{"A.1.0.bpmn", "A.2.0.bpmn", "A.2.1.bpmn", "A.4.0.bpmn", "A.4.1.bpmn", "C.2.0.bpmn", "C.5.0.bpmn"}, compiled)
}
