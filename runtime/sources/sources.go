// Package sources turns the messages of Kafka, RabbitMQ and other NATS servers into events.
// A message is acknowledged only once Braid's event stream has stored it.
package sources

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"time"
	"unicode"

	"go.uber.org/zap"

	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// batch is how many messages a source takes ahead of those that it has stored.
const batch = 64

const cannotRead = "an event source has failed; trying again"

type source struct {
	connections.Source
	connection *connections.Connection
	link       *link.Link
	logger     *zap.Logger
	set        *Set
}

// A Set is the sources of one file.
type Set struct {
	// Failed, if it is set before Run, is called each time that a source cannot read or store, and will try again.
	Failed func(connection, event string)
	// MaxBytes is the size of the largest message that becomes an event. It can be lowered before Run.
	MaxBytes int
	sources  []*source
}

// New checks the sources of a file. It does not connect.
func New(l *link.Link, file *connections.File, logger *zap.Logger) (*Set, error) {
	set := &Set{MaxBytes: wire.DefaultMaxValue}
	for i, given := range file.Sources {
		if err := names.CheckEventName(given.Event, false); err != nil {
			return nil, fmt.Errorf("source %d of the file of connections: %w", i+1, err)
		}
		named := logger.With(zap.String("connection", given.Connection), zap.String("event", given.Event))
		set.sources = append(set.sources, &source{given, file.Connections[given.Connection], l, named, set})
	}
	return set, nil
}

// Run reads until ctx ends. A source that fails is logged and started again, so it holds up nothing else.
func (set *Set) Run(ctx context.Context) error {
	var all sync.WaitGroup
	for _, s := range set.sources {
		read := map[connections.Type]func(context.Context) error{
			connections.Kafka: s.readKafka, connections.RabbitMQ: s.readRabbitMQ, connections.NATS: s.readNATS,
		}[s.connection.Type]
		all.Go(func() { s.persist(ctx, cannotRead, read) })
	}
	all.Wait()
	return nil
}

// persist tries until it succeeds or ctx ends, and reports which.
func (s *source) persist(ctx context.Context, complaint string, try func(context.Context) error) bool {
	const shortest, longest = 100 * time.Millisecond, 10 * time.Second
	for pause := shortest; ; pause = min(2*pause, longest) {
		began := time.Now()
		err := try(ctx)
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		if time.Since(began) > time.Minute {
			pause = shortest
		}
		s.logger.Warn(complaint, zap.String("error", secrets.Redact(err.Error())))
		if s.set.Failed != nil {
			s.set.Failed(s.Connection, s.Event)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return false
		}
	}
}

// group is the name under which the broker keeps the source's position, and shares its messages among processes.
func (s *source) group() string {
	name := strings.Join([]string{string(s.link.Namespace), s.Event, cmp.Or(s.Topic, s.Subject, s.Stream)}, "\n")
	readable := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '-'
		}
		return r
	}, name)
	return cmp.Or(s.Group, fmt.Sprintf("%.100s-%08x", readable, crc32.ChecksumIEEE([]byte(name))))
}
