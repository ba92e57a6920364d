package flowtest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/flowtest"
)

var (
	yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	flowStart = regexp.MustCompile(`\A(#.*\n)*flow:`)
)

func yamlBlocks(t *testing.T, page string) (blocks []string) {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	for _, match := range yamlBlock.FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestEveryFlowInTheDocsDeploys(t *testing.T) {
	var flows int
	for _, pattern := range []string{"../../*.md", "../../*/*.md", "../../examples/*/*.md"} {
		pages, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, page := range pages {
			for _, block := range yamlBlocks(t, page) {
				if flowStart.MatchString(block) && !strings.Contains(block, "\ncases:") {
					_, err := flowtest.New(flowtest.Config{}).Deploy([]byte(block))
					assert.NoError(t, err, "%s:\n%s", page, block)
					flows++
				}
			}
		}
	}
	require.NotZero(t, flows)
}

func TestThePageOnTestingPassesItsOwnTest(t *testing.T) {
	blocks, dir := yamlBlocks(t, "../../docs/testing.md"), t.TempDir()
	for i, name := range []string{"order.yaml", "order.test.yaml"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(blocks[i]), 0o600))
	}
	report, err := flowtest.RunFile(filepath.Join(dir, "order.test.yaml"))
	require.NoError(t, err)
	require.True(t, report.Passed(), report.Cases)
}
