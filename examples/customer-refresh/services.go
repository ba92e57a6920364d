package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/nats-io/nats.go"
)

type customer struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
}

// refreshUser is the func node.
func refreshUser(_ context.Context, c customer) (customer, error) {
	c.Name = fmt.Sprint("customer-", c.ID)
	return c, nil
}

// startOrders runs the HTTP service. It turns each piece of work away once, to show a retry.
func startOrders(out *log.Logger) *httptest.Server {
	var seen sync.Map
	mux := http.NewServeMux()
	mux.HandleFunc("POST /customers/{id}/refresh", func(w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.Header.Get("Idempotency-Key"), true); !again {
			out.Printf("orders service:   POST %s → 503", r.URL.Path)
			http.Error(w, "warming up", http.StatusServiceUnavailable)
			return
		}
		out.Printf("orders service:   POST %s → 200", r.URL.Path)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]int{"total": 120}) // Braid retries if the reply is lost
	})
	return httptest.NewServer(mux)
}

// startAccounts runs the NATS consumer.
func startAccounts(conn *nats.Conn, out *log.Logger) error {
	_, err := conn.QueueSubscribe("accounts.refresh", "accounts", func(msg *nats.Msg) {
		out.Printf("accounts service: request %s", msg.Data)
		_ = msg.Respond([]byte(`{"total": 30}`)) // Braid retries if the reply is lost
	})
	return err
}
