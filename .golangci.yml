version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, unconvert]
  settings:
    errcheck:
      # It has already failed the run, and returns the fault only for callers that owe a reply.
      exclude-functions: ["(*github.com/braidflow/braid/scheduler.run).guard"]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
