package bench

import (
	"fmt"
	"os"

	"github.com/braidflow/braid/definitions/flowfile"
)

// shapes gives the width of each layer. Every node needs all of the layer before.
var shapes = map[string][]int{
	"chain10": {1, 1, 1, 1, 1, 1, 1, 1, 1, 1},
	"diamond": {1, 2, 1},
	"fan100":  {1, 100, 1},
}

// source returns the flow of a named shape, or reads a flow file.
func source(shape string) ([]byte, error) {
	layers := shapes[shape]
	if layers == nil {
		file, err := os.ReadFile(shape)
		if err != nil {
			return nil, fmt.Errorf("the shape is chain10, diamond, fan100 or a flow file: %w", err)
		}
		return file, nil
	}
	flow := flowfile.Flow{ID: shape, Nodes: map[string]flowfile.Node{}}
	var before []string
	for layer, width := range layers {
		var ids []string
		for i := range width {
			ids = append(ids, fmt.Sprintf("n%d_%d", layer, i))
			flow.Nodes[ids[i]] = flowfile.Node{Type: "func", Ref: "noop", Needs: before}
		}
		before = ids
	}
	return flow.Source()
}
