package local_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/local"
	"github.com/braidflow/braid/runtime/flowtest"
)

// number copies a file of any size, with a number before each line.
func number(ctx context.Context, in struct{ Text executors.File }) (executors.File, error) {
	reader, err := executors.OpenFile(ctx, in.Text)
	if err != nil {
		return executors.File{}, err
	}
	defer reader.Close()
	writer, err := executors.CreateFile(ctx, "numbered-"+in.Text.Name, in.Text.Type)
	if err != nil {
		return executors.File{}, err
	}
	defer writer.Discard()
	lines := bufio.NewScanner(reader)
	for n := 1; lines.Scan(); n++ {
		fmt.Fprintln(writer, n, lines.Text()) // Finish returns any error
	}
	if err := lines.Err(); err != nil {
		return executors.File{}, err
	}
	return writer.Finish()
}

// A function reads and writes files in the same way under flowtest, as here, and in a worker.
func ExampleRegister_files() {
	var funcs local.Funcs
	local.Register(&funcs, "number", number)

	braid := flowtest.New(flowtest.Config{})
	braid.Handle(local.Type, &funcs)
	must(braid.Deploy([]byte(`
flow: listing
nodes:
  number: {type: func, ref: number, with: {text: "${input.text}"}}
output: ${nodes.number}`)))
	text := must(braid.Upload("poem.txt", "text/plain", strings.NewReader("roses\nviolets\n")))
	run := must(braid.Run("listing", map[string]any{"text": text}))

	var numbered executors.File
	if err := json.Unmarshal(run.Output, &numbered); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s", numbered.Name, must(braid.ReadFile(numbered)))
	// Output:
	// numbered-poem.txt
	// 1 roses
	// 2 violets
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
