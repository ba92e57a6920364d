package yamlflow_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/yamlflow"
)

var rewrite = flag.Bool("rewrite", false, "write the faults that are found into testdata/faults.txt")

// Each sample in faults.txt is "== NAME", a file, and that file's faults after "> ".
const faultsPath = "testdata/faults.txt"

func faultySamples(t testing.TB) (samples, files []string) {
	text, err := os.ReadFile(faultsPath)
	require.NoError(t, err)
	samples = strings.Split(strings.TrimSpace(string(text)), "\n\n")
	for _, sample := range samples {
		files = append(files, regexp.MustCompile(`(?m)^(==|>) .*\n?`).ReplaceAllString(sample+"\n", ""))
	}
	return samples, files
}

func TestFaults(t *testing.T) {
	samples, files := faultySamples(t)
	for i, file := range files {
		name, _, _ := strings.Cut(samples[i], "\n")
		_, err := yamlflow.Parse(plan.LatestEdition, file)
		require.IsType(t, definitions.Faults{}, err, name)
		found := name + "\n" + file + "> " + strings.ReplaceAll(err.Error(), "\n", "\n> ")
		if !*rewrite {
			require.Equal(t, samples[i], found)
		}
		samples[i] = found
	}
	if *rewrite {
		require.NoError(t, os.WriteFile(faultsPath, []byte(strings.Join(samples, "\n\n")+"\n"), 0o600))
	}
}

// chain writes a flow in which each node needs the one before.
func chain(nodes int, keys string) string {
	var file strings.Builder
	file.WriteString("flow: f\nnodes:\n  n0: {type: set}\n")
	for i := 1; i < nodes; i++ {
		fmt.Fprintf(&file, "  n%d: {type: set, needs: n%d, %s}\n", i, i-1, keys)
	}
	return file.String()
}

func TestLimits(t *testing.T) {
	aliases := "flow: f\nnodes: {a: {type: set, with: [&a0 [x, x, x, x, x, x, x, x]"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf(", &a%d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	for want, file := range map[string]string{
		"1 to 25000 nodes":        chain(definitions.MaxNodes+1, ""),
		"at most 200 repeats":     chain(202, "repeat: {while: false}"),
		"100000 expressions":      chain(2, `with: "`+strings.Repeat("${input}", definitions.MaxExpressions+1)+`"`),
		"name the nodes":          chain(3000, `with: "${nodes}"`),
		"1000000 values":          "flow: f\noutput: [" + strings.Repeat("1,", 4_000_000) + "]",
		"larger than 32 MiB":      aliases + "]}}",
		"more than 100 levels":    `{"flow": "f", "output": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + "}",
		"at most 100 triggers":    "flow: f\nnodes: {a: {type: set}}\ntriggers: [" + strings.Repeat("{event: a}, ", 101) + "]",
		"longer than 16384 bytes": chain(2, `with: "${`+strings.Repeat("(", 50_000)+`}"`),
		"use 1 to 200 letters":    "{flow: " + strings.Repeat("长", 201) + ", nodes: {a: {type: set}}}",
	} {
		_, err := yamlflow.Parse(plan.LatestEdition, file)
		require.ErrorContains(t, err, want)
	}
	_, err := yamlflow.Parse(plan.LatestEdition, chain(1000, "wrong: 1"))
	require.Len(t, err, 200, "the report on a hopeless file is cut short")
}

func FuzzParse(f *testing.F) {
	_, files := faultySamples(f)
	for _, file := range append(files, chain(3, "repeat: {from: n0, while: pass < 2}")) {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		flow, err := yamlflow.Parse(plan.LatestEdition, file)
		if err == nil {
			require.NotEmpty(t, flow.Starts)
			return
		}
		require.IsType(t, definitions.Faults{}, err)
		for _, fault := range err.(definitions.Faults) { //nolint:errorlint // the type is what is promised
			require.Positive(t, min(fault.Line, fault.Column, len(fault.Message)))
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, nodes := range []int{definitions.MaxNodes / 10, definitions.MaxNodes} {
		file := chain(nodes, `with: "${nodes.n0.total + 1}"`)
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			for b.Loop() {
				_, err := yamlflow.Parse(plan.LatestEdition, file)
				require.NoError(b, err)
			}
		})
	}
}
