// A worker-only program. Its func "hold" ends when a line comes on standard input.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"

	"github.com/braidflow/braid/executors/local"
)

func main() {
	var funcs local.Funcs
	local.Register(&funcs, "hold", func(ctx context.Context, _ any) (string, error) {
		fmt.Println("holding")
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		return line, ctx.Err()
	})
	if err := funcs.Serve(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
