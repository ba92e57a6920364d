package broker

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOldServersAreRefused(t *testing.T) {
	for version, want := range map[string]struct{ alone, clustered bool }{
		"1.14.0": {}, "2.9.25": {}, "2.10.27": {alone: true}, "2.11.0-beta": {true, true}, "3.0.0": {true, true}, "": {true, true},
	} {
		require.Equal(t, want.alone, checkVersion(version, false) == nil, version)
		require.Equal(t, want.clustered, checkVersion(version, true) == nil, version)
	}
}
