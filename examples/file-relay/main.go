// Command file-relay announces an export, which relay.yaml downloads and sends to two mirrors.
// No process holds more than a few megabytes of it.
package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/braidflow/braid/runtime/engine"
)

//go:embed relay.yaml
var flow []byte

const exportBytes = 40 << 20

// export gives the same bytes each time.
func export() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), exportBytes) }

func checksum(from io.Reader) string {
	sum := sha256.New()
	if _, err := io.Copy(sum, from); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// services stands in for the source and the mirrors, which tell what they got.
func services(got chan<- string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /orders.bin", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.Copy(w, export()) // the client sees a download that breaks off
	})
	routes.HandleFunc("PUT /mirrors/{name}", func(_ http.ResponseWriter, r *http.Request) {
		got <- fmt.Sprintf("a mirror got %d bytes, unchanged: %t", r.ContentLength, checksum(r.Body) == checksum(export()))
	})
	return routes
}

func main() {
	if err := run(context.Background(), log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out *log.Logger) error {
	got := make(chan string)
	server := httptest.NewServer(services(got))
	defer server.Close()
	braid, err := engine.Start(ctx, engine.Config{})
	if err != nil {
		return err
	}
	defer braid.Close()
	if _, err := braid.Deploy(ctx, flow); err != nil {
		return err
	}

	mirrors := []string{server.URL + "/mirrors/east", server.URL + "/mirrors/west"}
	err = braid.Emit(ctx, "export.ready", map[string]any{"url": server.URL + "/orders.bin", "mirrors": mirrors})
	if err != nil {
		return err
	}
	for range mirrors {
		out.Print(<-got)
	}
	return nil
}
