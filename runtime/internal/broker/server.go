package broker

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/zap"
)

// SyncInterval is how often the embedded server fsyncs what it does not fsync at once.
const SyncInterval = time.Second

// ServerOptions configure the embedded NATS server.
type ServerOptions struct {
	Dir string
	// Listen is a host and port; with none, only this process can connect.
	Listen     string
	SyncAlways bool
	Logger     *zap.Logger
}

// serverLog passes the server's complaints to zap, and keeps the one that stopped it.
type serverLog struct {
	*zap.SugaredLogger
	fatal chan error
}

func (l serverLog) Noticef(format string, args ...any) { l.Debugf(format, args...) }
func (l serverLog) Tracef(string, ...any)              {}
func (l serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}

// StartServer runs the real NATS server in this process.
func StartServer(options ServerOptions) (*server.Server, error) {
	config := &server.Options{
		ServerName: "braid", JetStream: true, StoreDir: options.Dir, NoSigs: true, DontListen: options.Listen == "",
		SyncAlways: options.SyncAlways, SyncInterval: SyncInterval, DisableJetStreamBanner: true,
		// A large reply is sent at once, in parts.
		MaxPending: 256 << 20,
	}
	if options.Listen != "" {
		host, port, err := net.SplitHostPort(options.Listen)
		if err == nil {
			config.Port, err = strconv.Atoi(port)
		}
		if err != nil {
			return nil, fmt.Errorf("the NATS address %q is not a host and port: %w", options.Listen, err)
		}
		if config.Host = host; config.Port == 0 {
			config.Port = server.RANDOM_PORT
		}
	}
	embedded, err := server.NewServer(config)
	if err != nil {
		return nil, err
	}
	log := serverLog{options.Logger.Named("nats").Sugar(), make(chan error, 1)}
	embedded.SetLoggerV2(log, false, false, false)
	embedded.Start()
	select {
	case err = <-log.fatal:
	default:
		if embedded.ReadyForConnections(time.Minute) {
			return embedded, nil
		}
		err = errors.New("it was not ready within a minute")
	}
	embedded.Shutdown()
	return nil, fmt.Errorf("cannot start the embedded NATS server: %w", err)
}
