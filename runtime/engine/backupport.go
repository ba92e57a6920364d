package engine

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Only the process that has a data folder open can read it, so another asks that one for a backup, on a loopback port.
// The port and its secret are in a file that only the folder's owner can read, who could read the data anyway.

const (
	backupPortFile = "backup-port"
	// faultTrailer says why a backup broke off, as a quoted string.
	faultTrailer = "Braid-Fault"
)

func (e *Engine) serveBackups(ctx context.Context) error {
	if !e.config.ServeBackups || !e.config.usesFolder() {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("cannot listen for backups: %w", err)
	}
	port := &backupPort{engine: e, secret: rand.Text()}
	server := &http.Server{Handler: port, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends with Close
	path := filepath.Join(e.config.DataDir, backupPortFile)
	e.onClose(func() error {
		_ = os.Remove(path) // the next start does too
		err := server.Close()
		port.open.Lock()
		return err
	})
	return os.WriteFile(path, []byte(listener.Addr().String()+" "+port.secret), 0o600)
}

// forgetBackupPort removes the file that a killed process left. Anyone may have that port by now.
func (e *Engine) forgetBackupPort() error {
	err := os.Remove(filepath.Join(e.config.DataDir, backupPortFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

type backupPort struct {
	engine *Engine
	secret string
	// open is locked for good before the store closes, which waits for the backups that still read it.
	open sync.RWMutex
}

func (p *backupPort) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(p.secret)) != 1 || !p.open.TryRLock() {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	defer p.open.RUnlock()
	w.Header().Set("Trailer", faultTrailer)
	w.WriteHeader(http.StatusOK)
	if err := p.engine.Backup(r.Context(), w); err != nil {
		w.Header().Set(faultTrailer, strconv.QuoteToASCII(err.Error()))
	}
}

// fetchBackup gets a backup from the process that has a folder open.
func fetchBackup(ctx context.Context, dir string, to io.Writer) error {
	port, err := os.ReadFile(filepath.Join(dir, backupPortFile))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the Braid that is using the data folder %s serves no backups now; stop it first", dir)
	} else if err != nil {
		return err
	}
	address, secret, _ := strings.Cut(string(port), " ")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", secret)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("cannot reach the Braid that is using %s; run this on its machine, or in its container: %w", dir, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the Braid that is using %s answers a request for a backup with %s", dir, response.Status)
	}
	if _, err := io.Copy(to, response.Body); err != nil {
		return fmt.Errorf("the backup broke off: %w", err)
	}
	if fault, _ := strconv.Unquote(response.Trailer.Get(faultTrailer)); fault != "" {
		return errors.New(fault)
	}
	return nil
}
