version: "2"
run:
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, nolintlint, unconvert]
  settings:
    # Imports point one way; docs/architecture.md has the layers.
    depguard:
      rules:
        plan:
          files: ["**/definitions/plan/**", "!$test"]
          deny:
            - {pkg: github.com/braidflow/braid, desc: "a plan depends on nothing of ours"}
        clients:
          files: ["**/runtime/client/**", "**/runtime/link/**", "**/runtime/wire/**", "**/executors/**", "**/internal/protocol/**", "!$test"]
          deny:
            - {pkg: github.com/braidflow/braid/internal/compiler, desc: "clients and workers link no compiler and no core"}
            - {pkg: github.com/braidflow/braid/internal/expression, desc: "clients and workers link no compiler and no core"}
            - {pkg: github.com/braidflow/braid/definitions/load, desc: "clients and workers link no compiler and no core"}
            - {pkg: github.com/braidflow/braid/scheduler, desc: "clients and workers link no compiler and no core"}
        core:
          files: ["**/scheduler/**", "!**/scheduler/format1/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/braidflow/braid/runtime/wire
          deny:
            - {pkg: github.com/braidflow/braid/internal/compiler, desc: "the core runs plans"}
            - {pkg: github.com/braidflow/braid/definitions/load, desc: "the core runs plans"}
            - {pkg: github.com/braidflow/braid/scheduler/format1, desc: "the core knows one format"}
            - {pkg: github.com/braidflow/braid/runtime, desc: "the runtime drives the core"}
            - {pkg: github.com/braidflow/braid/executors, desc: "the core runs no task"}
            - {pkg: github.com/nats-io, desc: "the core is pure"}
            - {pkg: os, desc: "the core is pure"}
            - {pkg: net/http, desc: "the core is pure"}
            - {pkg: math/rand, desc: "the core is pure"}
            - {pkg: crypto/rand, desc: "the core is pure"}
        storage:
          files: ["**/scheduler/internal/delta/**", "**/scheduler/internal/key/**", "**/scheduler/internal/record/**", "**/scheduler/internal/state/**", "**/scheduler/internal/turn/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/braidflow/braid/scheduler/internal/record$
            - github.com/braidflow/braid/scheduler/internal/state$
          deny:
            - {pkg: github.com/braidflow/braid/scheduler/internal/, desc: "storage is the lowest layer"}
        services:
          files: ["**/scheduler/internal/chain/**", "**/scheduler/internal/ids/**", "**/scheduler/internal/mailbox/**", "**/scheduler/internal/memo/**", "**/scheduler/internal/outbox/**", "**/scheduler/internal/stats/**", "**/scheduler/internal/timer/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/braidflow/braid/scheduler/internal/key$
            - github.com/braidflow/braid/scheduler/internal/record$
            - github.com/braidflow/braid/scheduler/internal/state$
            - github.com/braidflow/braid/scheduler/internal/turn$
            - github.com/braidflow/braid/scheduler/internal/memo$
            - github.com/braidflow/braid/scheduler/internal/outbox$
            - github.com/braidflow/braid/scheduler/internal/timer$
          deny:
            - {pkg: github.com/braidflow/braid/scheduler/internal/, desc: "a service knows no run"}
        run:
          files: ["**/scheduler/internal/run/**", "**/scheduler/internal/intent/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/braidflow/braid/scheduler/internal/key$
            - github.com/braidflow/braid/scheduler/internal/record$
            - github.com/braidflow/braid/scheduler/internal/state$
            - github.com/braidflow/braid/scheduler/internal/turn$
            - github.com/braidflow/braid/scheduler/internal/delta$
            - github.com/braidflow/braid/scheduler/internal/intent$
            - github.com/braidflow/braid/scheduler/internal/stats$
            - github.com/braidflow/braid/scheduler/internal/timer$
          deny:
            - {pkg: github.com/braidflow/braid/scheduler/internal/, desc: "a run reaches its partition only by intents"}
        forms:
          files: ["**/scheduler/internal/form/**", "**/scheduler/internal/node/**", "**/scheduler/internal/repair/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/braidflow/braid/scheduler/internal/key$
            - github.com/braidflow/braid/scheduler/internal/record$
            - github.com/braidflow/braid/scheduler/internal/turn$
            - github.com/braidflow/braid/scheduler/internal/intent$
            - github.com/braidflow/braid/scheduler/internal/run$
            - github.com/braidflow/braid/scheduler/internal/form
            - github.com/braidflow/braid/scheduler/internal/node
            - github.com/braidflow/braid/scheduler/internal/repair$
          deny:
            - {pkg: github.com/braidflow/braid/scheduler/internal/, desc: "forms, kinds and repairs reach only their run"}
        tables:
          files: ["**/scheduler/internal/runs/**", "**/scheduler/internal/catalog/**", "!$test"]
          deny:
            - {pkg: github.com/braidflow/braid/scheduler/internal/correlate, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/limit, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/queue, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/refusal, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/route, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/start, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/exchange, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/migration, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/tree, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/trigger, desc: "the tables are below what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/view, desc: "the tables are below what runs share"}
        shared:
          files: ["**/scheduler/internal/correlate/**", "**/scheduler/internal/limit/**", "**/scheduler/internal/queue/**", "**/scheduler/internal/refusal/**", "**/scheduler/internal/route/**", "**/scheduler/internal/start/**", "**/scheduler/internal/tree/**", "!$test"]
          deny:
            - {pkg: github.com/braidflow/braid/scheduler/internal/exchange, desc: "requests are above what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/migration, desc: "requests are above what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/trigger, desc: "requests are above what runs share"}
            - {pkg: github.com/braidflow/braid/scheduler/internal/view, desc: "requests are above what runs share"}
    forbidigo:
      forbid:
        - {pattern: '^plan\.(DAG|StateMachine|BPMN)$', msg: "ask the run's Form, and not which form it is"}
        - {pattern: '^time\.(Now|Since|Local|LoadLocation)$', msg: "nothing from the host enters a decision"}
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - {linters: [forbidigo], path: '_test\.go$'}
      - {linters: [forbidigo], text: 'plan\.', path: '^(internal/compiler/|scheduler/internal/form/form\.go)'}
      - {linters: [forbidigo], text: 'time\.', path-except: '^(scheduler|definitions|internal/(calendar|expression|jsonvalue))/'}
formatters:
  enable: [gofmt]
