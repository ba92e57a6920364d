package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/braidflow/braid/definitions"
	"github.com/braidflow/braid/internal/calendar"
	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/jsonvalue"
	"github.com/braidflow/braid/runtime/wire"
)

// newCommand takes the number of arguments from the usage line, where [THIS] is optional and THIS... repeats.
func newCommand(usage, short string, run func(cmd *cobra.Command, args []string) error) *cobra.Command {
	names := strings.Fields(usage)[1:]
	required := len(names) - strings.Count(usage, "[")
	cmd := &cobra.Command{Use: usage, Short: short, RunE: run, Args: func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < required:
			return usageError(cmd, fmt.Errorf("missing %s", strings.Join(names[len(args):required], " and ")))
		case len(args) > len(names) && !strings.Contains(usage, "..."):
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
		}
		return nil
	}}
	cmd.Flags().SortFlags = false
	return cmd
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s; see `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
}

// optional returns an argument, or nothing if it was left out.
func optional(args []string, index int) string {
	if index < len(args) {
		return args[index]
	}
	return ""
}

func variableOf(flag string) string {
	return "BRAID_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// readEnvironment fills in the flags that the command line left out.
func readEnvironment(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		name := variableOf(flag.Name)
		if value := os.Getenv(name); value != "" && !flag.Changed && flag.Name != "help" {
			if refusal := cmd.Flags().Set(flag.Name, value); refusal != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", name, refusal))
			}
		}
	})
	return err
}

// A duration is a flag that is written as in a flow file, where "30d" is allowed.
type duration time.Duration

func durationFlag(flags *pflag.FlagSet, target *time.Duration, name string, value time.Duration, usage string) {
	*target = value
	flags.Var((*duration)(target), name, usage)
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	const day = duration(24 * time.Hour)
	switch {
	case *d == 0:
		return "0"
	case *d%day == 0:
		return fmt.Sprintf("%dd", *d/day)
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	value, err := calendar.ParseDuration(text)
	// The engine would take zero for its default, which is neither "none" nor "for ever".
	if err == nil && value == 0 && *d != 0 {
		return errors.New("it must be more than zero")
	}
	*d = duration(value)
	return err
}

// A size is a flag that counts bytes.
type size[Bytes int | int64] struct{ target *Bytes }

func sizeFlag[Bytes int | int64](flags *pflag.FlagSet, target *Bytes, name string, value Bytes, usage string) {
	*target = value
	flags.Var(size[Bytes]{target}, name, usage)
}

func (s size[Bytes]) Type() string   { return "size" }
func (s size[Bytes]) String() string { return humanize.IBytes(uint64(*s.target)) }

func (s size[Bytes]) Set(text string) error {
	value, err := humanize.ParseBytes(text)
	*s.target = Bytes(value)
	if err != nil || *s.target <= 0 || uint64(*s.target) != value {
		return errors.New("write a size like 512KiB or 2GiB")
	}
	return nil
}

// A moment is a flag that takes a time, or how long ago it was. It holds RFC 3339.
type moment string

func (m *moment) Type() string   { return "time" }
func (m *moment) String() string { return string(*m) }

func (m *moment) Set(text string) error {
	at, err := calendar.ParseTime(text)
	if ago, notDuration := calendar.ParseDuration(text); notDuration == nil {
		at = time.Now().Add(-ago)
		err = nil
	}
	*m = moment(at.Format(time.RFC3339Nano))
	return err
}

// open takes "-" for standard input.
func open(path string) (*os.File, error) {
	if path == "-" {
		return os.Stdin, nil
	}
	return os.Open(path)
}

// readFile stops early at a file that is too large.
func readFile(path string, limit int) ([]byte, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(data) > limit {
		return nil, definitions.Faults{{Line: 1, Column: 1, Message: "the file is larger than " + humanize.IBytes(uint64(limit))}}
	}
	return data, err
}

// readJSON reads an argument that is JSON, @FILE or -. The empty argument gives nil.
func readJSON(what, argument string) (wire.JSON, error) {
	if argument == "" {
		return nil, nil
	}
	text := argument
	if path, isFile := strings.CutPrefix(argument, "@"); isFile || argument == "-" {
		data, err := readFile(path, jsonvalue.MaxAssembled)
		if err == nil {
			text, err = compiler.Text(data)
		}
		if err != nil {
			return nil, inFile(path, err)
		}
	}
	var value wire.JSON
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && text != argument {
			err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(0, syntax.Offset-1)], "\n"), err)
		}
		return nil, fmt.Errorf(`%s is not JSON: %w; write it like '{"id": 7}', @FILE or -`, what, err)
	}
	return value, nil
}
