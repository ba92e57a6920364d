package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/runtime/api"
	"github.com/braidflow/braid/runtime/engine"
)

const (
	defaultListen     = api.DefaultListen
	defaultNATSListen = "127.0.0.1:4222"
)

// The roles of a process.
const (
	schedulerRole = "scheduler"
	apiRole       = "api"
	executorRole  = "executor"
)

var allRoles = []string{schedulerRole, apiRole, executorRole}

func (a *app) serveCommand() *cobra.Command {
	var config serverConfig
	var roles, flows []string
	var logs logging
	const short = "Run the scheduler, the HTTP API, the console, and the http and mq executors"
	cmd := newCommand("serve", short, func(cmd *cobra.Command, _ []string) (err error) {
		if config.engine.Logger, err = logs.logger(); err != nil {
			return err
		}
		if err := config.takeRoles(roles); err != nil {
			return err
		}
		if config.engine.Slots < 1 {
			return errors.New("--slots must be at least 1")
		}
		files, err := loadFiles(flows...)
		if err != nil {
			return err
		}
		return a.serve(cmd.Context(), config, files, logs.format == "json")
	})
	cmd.Long = cmd.Short + `.

With no flags it needs nothing else: NATS and a store are built in, and keep their data in ./` + defaultData + `.
With both --nats and --redis, start as many as you like; they share the work.
SIGTERM or Ctrl-C lets running tasks finish; a second one stops at once.`
	flags := cmd.Flags()
	settings := &config.engine
	flags.StringSliceVar(&flows, "flows", nil, "a `folder` of flow files, or one file, to deploy at the start; repeats")
	listenFlags(flags, &config, defaultListen, defaultNATSListen)
	flags.StringVar(&config.tokens, "tokens", "",
		"the `file` of access tokens and webhooks; an address that is not loopback needs it")
	flags.StringVar(&config.tlsCert, "tls-cert", "", "a PEM `file` with the certificate for HTTPS")
	flags.StringVar(&config.tlsKey, "tls-key", "", "a PEM `file` with that certificate's key")
	flags.StringSliceVar(&roles, "roles", allRoles, "the `roles` of this process")
	installationFlags(flags, settings)
	workFlags(flags, settings)
	flags.IntVar(&settings.Slots, "slots", executors.DefaultSlots, "how many http tasks, and how many mq tasks, run at once")
	durationFlag(flags, &settings.Worker.Drain, "drain", executors.DefaultDrain,
		"how long running tasks may take to finish at a stop")
	durationFlag(flags, &settings.Retention, "retention", engine.DefaultRetention,
		"how long completed and cancelled runs stay readable")
	durationFlag(flags, &settings.LogAge, "replay-age", engine.DefaultLogAge,
		"how long the log keeps applied entries, for a store that falls behind")
	sizeFlag(flags, &settings.LogBytes, "replay-size", engine.DefaultLogBytes, "how much of them a log keeps")
	logs.flags(flags, "info")
	return cmd
}

func (c *serverConfig) takeRoles(roles []string) error {
	for i, role := range roles {
		roles[i] = strings.TrimSpace(role)
		if !slices.Contains(allRoles, roles[i]) {
			return fmt.Errorf("the roles are %s, not %q%s", strings.Join(allRoles, ", "), role, names.Suggest(role, allRoles))
		}
	}
	if len(roles) == 0 {
		return errors.New("--roles needs at least one of " + strings.Join(allRoles, ", "))
	}
	c.engine.NoScheduler = !slices.Contains(roles, schedulerRole)
	c.engine.NoBuiltins = !slices.Contains(roles, executorRole)
	c.noAPI = !slices.Contains(roles, apiRole)
	return nil
}

func (a *app) serve(ctx context.Context, config serverConfig, files []flowFile, onlyLog bool) (err error) {
	logger := config.engine.Logger
	config.engine.ServeBackups = true
	s, err := startServer(ctx, config, files)
	if err != nil {
		if ctx.Err() != nil {
			return nil // told to stop while it was starting
		}
		return err
	}
	if onlyLog {
		logger.Info("ready", zap.String("version", buildVersion()), zap.String("url", s.web.url), zap.String("nats", s.natsURL()))
	} else {
		a.announce(s, files)
	}
	select {
	case <-ctx.Done():
	case err = <-s.engine.Failed():
	case err = <-s.web.failed:
	}
	logger.Info("stopping; running tasks may finish first")
	began := time.Now()
	// Closing reports the engine's failure again.
	if err = cmp.Or(err, s.Close()); err == nil {
		logger.Info("stopped", zap.Duration("took", time.Since(began).Round(time.Millisecond)))
	}
	return err
}

// announce tells people where things are, on standard output. It would spoil a log that programs read.
func (a *app) announce(s *server, files []flowFile) {
	config := s.config.engine
	web, store, data := "API and console", "embedded", config.DataDir
	switch {
	case config.NoScheduler:
		store = ""
	case config.Redis != "":
		store = withoutCredentials(config.Redis)
	}
	if config.NATS != "" && store != "embedded" {
		data = ""
	}
	if s.config.noAPI {
		web = "Health and metrics"
	}
	var flows int
	for _, file := range files {
		flows += len(file.flows)
	}
	a.out.Linef("Braid %s is ready", buildVersion())
	a.out.Table(slices.DeleteFunc([][]string{
		{"", web, s.web.url},
		{"", "NATS", s.natsURL()},
		{"", "Store", store},
		{"", "Data", data},
		{"", "Flows deployed", count(flows)},
	}, func(row []string) bool { return row[2] == "" }))
}
