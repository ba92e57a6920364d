package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/braidflow/braid/cmd/braid/internal/terminal"
)

type logging struct{ level, format string }

func (l *logging) flags(flags *pflag.FlagSet, level string) {
	flags.StringVar(&l.level, "log-level", level, "debug, info, warn or error")
	flags.StringVar(&l.format, "log-format", "text", "text or json")
}

func (l *logging) logger() (*zap.Logger, error) {
	level, err := zapcore.ParseLevel(l.level)
	if err != nil {
		return nil, fmt.Errorf("--log-level is debug, info, warn or error, not %q", l.level)
	}
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime, config.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	var encoder zapcore.Encoder
	switch l.format {
	case "json":
		encoder = zapcore.NewJSONEncoder(config)
	case "text":
		config.ConsoleSeparator, config.EncodeLevel = " ", zapcore.CapitalLevelEncoder
		encoder = zapcore.NewConsoleEncoder(config)
	default:
		return nil, fmt.Errorf("--log-format is text or json, not %q", l.format)
	}
	core := zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(logLines{})), level)
	// An outage fails thousands of tasks alike, and the history has each of them.
	return zap.New(zapcore.NewSamplerWithOptions(core, time.Second, 100, 100)), nil
}

// logLines keeps each record on one line, whatever a user's text in it holds.
type logLines struct{}

func (logLines) Write(record []byte) (int, error) {
	_, err := os.Stderr.WriteString(terminal.Line(string(record[:len(record)-1])) + "\n")
	return len(record), err
}
