package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"

	"github.com/braidflow/braid/runtime/internal/disk"
)

// SyncInterval is how often the embedded server fsyncs what it does not fsync at once.
const SyncInterval = time.Second

const (
	tlsPatience = 5 * time.Second
	// maxPayload lets other programs send large values whole. A stream stores no message of 32 MiB.
	maxPayload = 31 << 20
)

// ServerOptions configure the embedded NATS server.
type ServerOptions struct {
	Dir string
	// Listen is a host and port; with none, only this process can connect.
	Listen string
	// Token, if set, is demanded of every client.
	Token      string
	TLS        *tls.Config
	SyncAlways bool
	Logger     *zap.Logger
}

// serverLog passes the server's complaints to zap, and keeps the one that stopped it.
type serverLog struct {
	*zap.SugaredLogger
	fatal chan error
	// faulty is signalled with each error.
	faulty chan struct{}
}

func (l serverLog) Errorf(format string, args ...any) {
	l.SugaredLogger.Errorf(format, args...)
	select {
	case l.faulty <- struct{}{}:
	default:
	}
}

// Warnf leaves out the advice against maxPayload, which a user could do nothing about.
func (l serverLog) Warnf(format string, args ...any) {
	if !strings.HasPrefix(format, "Maximum payloads") {
		l.SugaredLogger.Warnf(format, args...)
	}
}

func (l serverLog) Noticef(format string, args ...any) { l.Debugf(format, args...) }
func (l serverLog) Tracef(string, ...any)              {}
func (l serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

// A Server is the real NATS server, in this process. After a failed write it refuses all
// others to that stream until it is restarted, so it is restarted once its disk has room.
type Server struct {
	config  *server.Options
	log     serverLog
	current atomic.Pointer[server.Server]
	stop    context.CancelFunc
	mending sync.WaitGroup
}

// StartServer returns once the server takes connections.
func StartServer(options ServerOptions) (*Server, error) {
	config := &server.Options{
		ServerName: "braid", JetStream: true, StoreDir: options.Dir, NoSigs: true, DontListen: options.Listen == "",
		SyncAlways: options.SyncAlways, SyncInterval: SyncInterval, DisableJetStreamBanner: true,
		Authorization: options.Token, TLSConfig: options.TLS, TLSTimeout: tlsPatience.Seconds(),
		// A large reply is sent at once, in parts.
		MaxPending: 256 << 20,
		MaxPayload: maxPayload,
		// Plain publishes wait here for their fsync, and past a limit are dropped, so only their size limits them.
		StreamMaxBufferedMsgs: 1 << 30,
		// The default is a share of what is free at the start, which a restart on a full disk would find exceeded.
		JetStreamMaxStore: 1 << 60,
	}
	if options.Listen != "" {
		host, port, err := net.SplitHostPort(options.Listen)
		if err == nil {
			config.Port, err = strconv.Atoi(port)
		}
		if err != nil {
			return nil, fmt.Errorf("the NATS address %q is not a host and port: %w", options.Listen, err)
		}
		if options.Token == "" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return nil, fmt.Errorf("the NATS address %s can be reached from other machines, so it needs a token; "+
				"set BRAID_NATS_TOKEN, or listen on 127.0.0.1", options.Listen)
		}
		config.Host = host
		if config.Port == 0 {
			config.Port = server.RANDOM_PORT
		}
	}
	s := &Server{config: config, log: serverLog{options.Logger.Named("nats").Sugar(), make(chan error, 1), make(chan struct{}, 1)}}
	if err := s.start(); err != nil {
		return nil, err
	}
	if address, ok := s.current.Load().Addr().(*net.TCPAddr); ok {
		config.Port = address.Port
	}
	var ctx context.Context
	ctx, s.stop = context.WithCancel(context.Background())
	s.mending.Go(func() { s.mend(ctx) })
	return s, nil
}

func (s *Server) start() error {
	embedded, err := server.NewServer(s.config.Clone())
	if err != nil {
		return err
	}
	embedded.SetLoggerV2(s.log, false, false, false)
	embedded.Start()
	select {
	case err = <-s.log.fatal:
	default:
		if embedded.ReadyForConnections(time.Minute) {
			s.current.Store(embedded)
			return nil
		}
		err = errors.New("it was not ready within a minute")
	}
	embedded.Shutdown()
	return fmt.Errorf("cannot start the embedded NATS server: %w", err)
}

func (s *Server) mend(ctx context.Context) {
	for look := (<-chan time.Time)(nil); ; {
		select {
		case <-s.log.faulty:
			if look == nil {
				look = time.After(time.Second)
			}
		case <-look:
			if current := s.current.Load(); current.Running() && current.Healthz(nil).Error == "" {
				look = nil
				continue
			}
			if disk.Room(s.config.StoreDir) == nil {
				s.log.Warn("restarting the embedded server after a failed write")
				s.shutDown()
				if err := s.start(); err != nil {
					s.log.Error(err)
				}
			}
			look = time.After(time.Second)
		case <-ctx.Done():
			return
		}
	}
}

func (s *Server) shutDown() {
	s.current.Load().Shutdown()
	s.current.Load().WaitForShutdown()
}

// InProcessConn lets a client connect without a socket.
func (s *Server) InProcessConn() (net.Conn, error) { return s.current.Load().InProcessConn() }

// URL is where other processes connect.
func (s *Server) URL() string { return s.current.Load().ClientURL() }

// Close stops the server, and waits until its files are written.
func (s *Server) Close() error {
	s.stop()
	s.mending.Wait()
	s.shutDown()
	return nil
}
