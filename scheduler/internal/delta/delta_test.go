package delta

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func text(random *rand.Rand, length, letters int) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte('a' + random.IntN(letters))
	}
	return data
}

func TestDataComesBackAndAFewEditsCostLittle(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		letters := []int{1, 2, 26}[seed%3]
		base := text(random, random.IntN(20_000), letters)
		data, edits := slices.Clone(base), random.IntN(6)
		for range edits {
			at := random.IntN(len(data) + 1)
			data = slices.Replace(data, at, min(at+random.IntN(40), len(data)), text(random, random.IntN(40), 26)...)
		}
		delta, ok := Make(nil, base, data, math.MaxInt)
		require.True(t, ok)
		require.Equal(t, string(data), string(Apply(base, delta)), "seed %d", seed)
		require.LessOrEqual(t, len(delta), 100+400*edits, "seed %d", seed)
	}
}

func TestUnlikeDataIsGivenUp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	_, ok := Make(nil, text(random, 10_000, 26), text(random, 10_000, 26), 5000)
	require.False(t, ok)
}
