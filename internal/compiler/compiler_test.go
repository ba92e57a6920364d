package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/braidflow/braid/internal/compiler"
)

func model(declared, name string) string {
	return fmt.Sprintf("<?xml version=\"1.0\" encoding=%q?>\n<definitions>\n<process id=\"p\" name=%q>\n<task id=\"t\"><documentation>a\nb</documentation></task>\n</process>\n</definitions>\n", declared, name)
}

func TestEncodingsGiveTheSameFlow(t *testing.T) {
	for _, saved := range []struct {
		declared, name string
		encoding       encoding.Encoding
	}{
		{"ISO-8859-1", "Prüfung", charmap.ISO8859_1},
		{"windows-1252", "5 €", charmap.Windows1252},
		{"GB2312", "请假审批", simplifiedchinese.GBK},
		{"UTF-16", "请假审批", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"UTF-16", "请假审批", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
		{"UTF-16BE", "请假审批", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
		{"UTF-16", "Prüfung", unicode.UTF8},
		{"ISO-8859-1", "Prüfung", unicode.UTF8BOM},
	} {
		clean, err := compiler.Flow("p", []byte(model("UTF-8", saved.name)))
		require.NoError(t, err)
		source, err := saved.encoding.NewEncoder().String(strings.ReplaceAll(model(saved.declared, saved.name), "\n", "\r\n"))
		require.NoError(t, err)
		flow, err := compiler.Flow("p", []byte(source))
		require.NoError(t, err, saved)
		require.Equal(t, saved.name, flow.Name)
		require.Equal(t, clean.Digest, flow.Digest)
		require.Equal(t, 4, flow.Node("t").Line)
	}
}

func TestUnreadableFilesAreRefused(t *testing.T) {
	for declared, want := range map[string]string{"UTF-8": "not in UTF-8", "klingon": `"klingon" is not known`} {
		_, err := compiler.Flows([]byte(strings.Replace(model(declared, "?"), `"?"`, "\"\xfc\"", 1)))
		require.ErrorContains(t, err, want)
	}
}
