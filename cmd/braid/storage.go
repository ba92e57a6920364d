package main

import (
	"github.com/spf13/pflag"

	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

// defaultData is beside the user's flows, where it is seen, and not in a folder that the system clears.
const defaultData = "braid-data"

// natsFlags say how to reach an outside NATS server.
func natsFlags(flags *pflag.FlagSet, config *engine.Config) {
	flags.StringVar(&config.NATS, "nats", "",
		"the `URL` of an outside NATS server, or several with commas, in place of the embedded one")
	flags.StringVar(&config.NATSToken, "nats-token", "",
		"the token that the outside NATS server wants, or that the embedded one demands")
	flags.StringVar(&config.NATSCredentials, "nats-credentials", "", "a .creds `file` for the outside NATS server")
	tlsFlags(flags, "nats", "NATS", &config.NATSTLS)
}

// serverFlags say which servers hold the log and the store.
func serverFlags(flags *pflag.FlagSet, config *engine.Config) {
	flags.StringVar((*string)(&config.Sync), "sync", string(engine.SyncAlways),
		"when the embedded log is fsynced: always, or interval, which survives a kill but not a power cut")
	natsFlags(flags, config)
	flags.IntVar(&config.Replicas, "replicas", 0, "copies of each stream (default: 3 on a NATS cluster, otherwise 1)")
	flags.StringVar(&config.Redis, "redis", "", "the `URL` of a Redis server, in place of the embedded store")
	tlsFlags(flags, "redis", "Redis", &config.RedisTLS)
	flags.StringVar(&config.Files, "files", "",
		"the `URL` of where files and large values are kept, such as s3://BUCKET (default: with the log)")
}

// installationFlags name an installation that lasts.
func installationFlags(flags *pflag.FlagSet, config *engine.Config) {
	flags.StringVar(&config.DataDir, "data", defaultData, "the `folder` of the embedded log and store")
	flags.StringVar(&config.Namespace, "namespace", "braid", "the prefix of subjects, streams and keys")
	serverFlags(flags, config)
}

func tlsFlags(flags *pflag.FlagSet, prefix, server string, files *engine.TLS) {
	flags.StringVar(&files.CA, prefix+"-tls-ca", "", "a PEM `file` of the authorities to trust for "+server)
	flags.StringVar(&files.Cert, prefix+"-tls-cert", "", "a PEM `file` with this process's certificate for "+server)
	flags.StringVar(&files.Key, prefix+"-tls-key", "", "a PEM `file` with that certificate's key")
}

// workFlags tune how tasks are run.
func workFlags(flags *pflag.FlagSet, config *engine.Config) {
	flags.StringVar(&config.Connections, "connections", "", "the `file` of named connections and event sources")
	sizeFlag(flags, &config.MaxValue, "max-value", wire.DefaultMaxValue, "a lower limit for one input, output or event")
}
