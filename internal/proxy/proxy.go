// Package proxy is a loopback TCP relay whose connections can be cut or held up. It is for tests of faults.
package proxy

import (
	"net"
	"sync"
)

// A Proxy relays to one address.
type Proxy struct {
	listener net.Listener
	target   string

	mutex sync.Mutex
	conns map[net.Conn]bool
	// thawed is closed while data flows.
	thawed chan struct{}
}

// Start listens on a free port.
func Start(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: target, conns: map[net.Conn]bool{}, thawed: make(chan struct{})}
	close(p.thawed)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(near)
		}
	}()
	return p, nil
}

// Addr is where clients connect.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

func (p *Proxy) serve(near net.Conn) {
	far, err := net.Dial("tcp", p.target)
	if err != nil {
		_ = near.Close()
		return
	}
	p.mutex.Lock()
	p.conns[near] = true
	p.mutex.Unlock()
	go p.relay(near, far)
	p.relay(far, near)
	p.mutex.Lock()
	delete(p.conns, near)
	p.mutex.Unlock()
}

func (p *Proxy) relay(to, from net.Conn) {
	defer to.Close()
	defer from.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		p.mutex.Lock()
		thawed := p.thawed
		p.mutex.Unlock()
		<-thawed
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

// Cut closes the open connections. New ones are accepted.
func (p *Proxy) Cut() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for conn := range p.conns {
		_ = conn.Close()
	}
}

// Freeze holds up all data, and closes nothing. What was held arrives after thaw.
func (p *Proxy) Freeze() (thaw func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	thawed := make(chan struct{})
	p.thawed = thawed
	return sync.OnceFunc(func() { close(thawed) })
}

// Close stops the proxy.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Cut()
}
