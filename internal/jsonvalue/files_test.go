package jsonvalue

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFileIsFoundHoweverItsJSONIsWritten(t *testing.T) {
	const id = "ABCDEFGHIJKLMNOPQRSTUVW234"
	for _, data := range []string{
		`{"$file":"` + id + `"}`,
		"\x81\xa1d[{\"$file\" :\n\t\"" + id + `"}]`,
		`{"\u0024f\u0069le":"\u0041` + id[1:] + `"}`,
		`"{\"$file\":\n \"` + id + `\"}"`,
		`{"$File":"` + id + `"}`,
		string(AppendFileID(nil, id)),
	} {
		require.Equal(t, []string{id}, FileIDs([]byte(data)), data)
	}
	require.Empty(t, FileIDs([]byte(`{"file":"`+id+`","$file":"short"}`)))
}
