package main

import (
	"encoding/json"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
)

// A ledger is the business service. It books each Idempotency-Key once.
type ledger struct {
	*httptest.Server
	out    *log.Logger
	booked sync.Map
	// While it is failing it books, and then answers 503: the caller cannot tell that the write was made.
	failing atomic.Bool
	failed  chan struct{}
}

func startLedger(out *log.Logger) *ledger {
	l := &ledger{out: out, failed: make(chan struct{}, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /claims/{claim}/archive", l.archive)
	l.Server = httptest.NewServer(mux)
	return l
}

func (l *ledger) archive(w http.ResponseWriter, r *http.Request) {
	var entry struct {
		Amount   json.Number
		Approved bool
	}
	if err := json.NewDecoder(r.Body).Decode(&entry); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if _, again := l.booked.LoadOrStore(r.Header.Get("Idempotency-Key"), entry); again {
		l.out.Printf("ledger: %s is already booked", r.PathValue("claim"))
	} else {
		l.out.Printf("ledger: books %s: %s, approved: %t", r.PathValue("claim"), entry.Amount, entry.Approved)
	}
	if l.failing.Load() {
		l.out.Print("ledger: answers 503")
		w.WriteHeader(http.StatusServiceUnavailable)
		select {
		case l.failed <- struct{}{}:
		default:
		}
	}
}
