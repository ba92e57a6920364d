//go:build unix

// Package process runs real servers on loopback, for the commands that break and measure them.
package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// A Process is a program that can be killed and started again. It is not safe for concurrent use.
type Process struct {
	Name string
	Args []string
	// Env is added to this process's environment.
	Env []string
	// Dir is where it runs, and where NAME.log gathers its output.
	Dir string
	// Died, if set, is told when it ends unasked.
	Died func(error)

	running *os.Process
	asked   context.CancelFunc
	ended   chan struct{}
}

// Start does not wait for the program to be ready.
func (p *Process) Start() error {
	path := filepath.Join(p.Dir, p.Name+".log")
	output, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	command := exec.Command(p.Args[0], p.Args[1:]...)
	command.Dir = p.Dir
	command.Env = append(os.Environ(), p.Env...)
	command.Stdout, command.Stderr = output, output
	if err := command.Start(); err != nil {
		return err
	}
	wanted, asked := context.WithCancel(context.Background())
	ended := make(chan struct{})
	p.running = command.Process
	p.asked = asked
	p.ended = ended
	go func() {
		defer close(ended)
		_ = command.Wait()
		if wanted.Err() == nil && p.Died != nil {
			p.Died(fmt.Errorf("%s ended by itself (%v); see %s", p.Name, command.ProcessState, path))
		}
	}()
	return nil
}

// ID is the id of the running process.
func (p *Process) ID() int { return p.running.Pid }

// Signal sends a signal that does not end the process.
func (p *Process) Signal(signal syscall.Signal) error { return p.running.Signal(signal) }

// End sends a signal, and waits until the process is gone.
func (p *Process) End(signal syscall.Signal) {
	if p.running != nil {
		p.asked()
		_ = p.running.Signal(signal) // it may be gone already
		<-p.ended
	}
}

// Braid returns the absolute path of a braid binary. If none is given, it builds one in a folder.
func Braid(ctx context.Context, given, dir string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	path := filepath.Join(dir, "braid")
	build := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/braidflow/braid/cmd/braid")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("cannot build braid: %w\n%s", err, output)
	}
	return path, nil
}
