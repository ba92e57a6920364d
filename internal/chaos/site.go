//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"

	"github.com/braidflow/braid/internal/process"
	"github.com/braidflow/braid/internal/proxy"
	"github.com/braidflow/braid/runtime/client"
)

// A member is a process, with the relays through which it reaches others.
type member struct {
	process.Process
	role   string
	relays []*proxy.Proxy
	// vital means that nothing takes its place, so recovery is counted from its return.
	vital bool
	// ready fails until it is fit for the next fault.
	ready func(context.Context) error
}

// A site is an installation.
type site struct {
	options
	dir     string
	died    func(error)
	members []*member
	client  *client.Client
	// err is the first failure in setting it up.
	err error
}

func (s *site) open(ctx context.Context) (err error) {
	var brokers []string
	if s.embedded {
		brokers = []string{s.address()}
		s.addScheduler(s.add("server", true), "--data", "data", "--nats-listen", brokers[0])
	} else {
		brokers = s.addBrokers()
		store := s.addRedis()
		for range 3 {
			m := s.add("scheduler", false)
			s.addScheduler(m, "--nats", s.relay(m, "nats://", brokers...), "--redis", s.relay(m, "redis://", store))
		}
	}
	for range 2 {
		m := s.add("worker", false)
		s.giveRole(m, s.relay(m, "nats://", brokers...))
	}
	if s.err != nil {
		return s.err
	}
	starts := map[*member]func() error{}
	for _, m := range s.members {
		starts[m] = m.Start
	}
	if err := bringUp(ctx, starts); err != nil {
		return err
	}
	s.client, err = client.Connect(strings.Join(brokers, ","))
	return err
}

// bringUp starts or mends members, role by role, since a scheduler does not start without its servers.
func bringUp(ctx context.Context, starts map[*member]func() error) error {
	for _, role := range []string{"nats", "redis", "scheduler", "server", "worker"} {
		var started []*member
		for m, start := range starts {
			if m.role != role {
				continue
			}
			if err := start(); err != nil {
				return err
			}
			started = append(started, m)
		}
		for _, m := range started {
			if err := process.Retry(ctx, "reach "+m.Name, m.ready); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *site) close() {
	if s.client != nil {
		s.client.Close()
	}
	for _, m := range s.members {
		m.End(syscall.SIGKILL)
		for _, relay := range m.relays {
			relay.Close()
		}
	}
}

func (s *site) check(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *site) port() int {
	port, err := process.ReservePort()
	s.check(err)
	return port
}

func (s *site) address() string { return process.Loopback(s.port()) }

func (s *site) add(role string, vital bool) *member {
	m := &member{role: role, vital: vital, ready: func(context.Context) error { return nil }}
	m.Name = fmt.Sprint(role, "-", len(s.members))
	m.Dir = s.dir
	m.Died = s.died
	s.members = append(s.members, m)
	return m
}

func (s *site) giveRole(m *member, argument string) {
	self, err := os.Executable()
	s.check(err)
	m.Args = []string{self, argument}
	m.Env = []string{roleVariable + "=" + m.role}
}

// relay returns the URLs by which a member reaches some servers.
func (s *site) relay(m *member, scheme string, targets ...string) string {
	var urls []string
	for _, target := range targets {
		relay, err := proxy.Start(target)
		s.check(err)
		if err == nil {
			m.relays = append(m.relays, relay)
			urls = append(urls, scheme+relay.Addr())
		}
	}
	return strings.Join(urls, ",")
}

func (s *site) addScheduler(m *member, flags ...string) {
	address := s.address()
	// The short margin has the log trimmed while the faults go on.
	m.Args = append([]string{s.braid, "serve", "--listen", address, "--replay-age", "1m"}, flags...)
	m.ready = process.Answers("http://" + address + "/readyz")
}

// addRedis keeps only snapshots, so that each kill loses the last seconds.
func (s *site) addRedis() (address string) {
	m := s.add("redis", true)
	port := s.port()
	m.Args = []string{process.RedisServer(), "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--save", "5 1"}
	m.ready = func(ctx context.Context) error {
		store := redis.NewClient(&redis.Options{Addr: process.Loopback(port)})
		defer store.Close()
		return store.Ping(ctx).Err()
	}
	return process.Loopback(port)
}

// No node advertises its address, since clients would then go round their relays.
const brokerSettings = `server_name: %s
listen: %s
http: %s
jetstream {store_dir: %[1]s}
cluster {name: chaos, no_advertise: true, listen: %[4]s, routes: ["nats://%s"]}
`

func (s *site) addBrokers() (addresses []string) {
	routes := []string{s.address(), s.address(), s.address()}
	for _, route := range routes {
		m := s.add("nats", false)
		address := s.address()
		monitor := s.address()
		file := filepath.Join(s.dir, m.Name+".conf")
		settings := fmt.Appendf(nil, brokerSettings, m.Name, address, monitor, route, strings.Join(routes, `", "nats://`))
		s.check(os.WriteFile(file, settings, 0o600))
		s.giveRole(m, file)
		if s.nats != "" {
			m.Args = []string{s.nats, "--config", file}
		}
		m.ready = process.Answers("http://" + monitor + "/healthz")
		addresses = append(addresses, address)
	}
	return addresses
}
