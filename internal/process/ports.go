package process

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"sync"
)

// These are below the ports that the system hands out, so none is taken while its server restarts.
const firstPort, portCount = 20000, 12000

// reserved keeps the sockets from the garbage collector, which would close them.
var reserved sync.Map

// ReservePort returns a free loopback port. Holding its UDP twin keeps other callers, in any process, from choosing it.
func ReservePort() (port int, err error) {
	for range 100 {
		port = firstPort + rand.IntN(portCount)
		var twin net.PacketConn
		if twin, err = net.ListenPacket("udp", Loopback(port)); err != nil {
			continue
		}
		reserved.Store(port, twin)
		var listener net.Listener
		if listener, err = net.Listen("tcp", Loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no port is free: %w", err)
}

// Loopback returns a port's address.
func Loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

// RedisServer is the program to run. BRAID_TEST_REDIS_SERVER names another, such as Valkey's.
func RedisServer() string { return cmp.Or(os.Getenv("BRAID_TEST_REDIS_SERVER"), "redis-server") }
