# Between them, these two flows use each key of the language.
flow: graph
name: Graph
description: A graph.
inputs:
  size: {type: string, required: true, default: small, enum: [small, large], description: A size.}
triggers:
  - {event: orders.*, stream: ORDERS, when: event.paid, key: "${event.id}", input: "${event}"}
  - {cron: "0 2 * * *", timezone: Europe/Berlin}
  - all: {events: [paid, packed], key: "${event.id}", within: 1h}
  - event: changed
    debounce: {key: "${event.id}", quiet: 1s, max: 1m}
concurrency: {key: "${input.size}", limit: 2, overflow: skip}
timeout: 1d
priority: low
nodes:
  first:
    type: func
    ref: first
    name: First
    description: The first node.
    when: input.size == "small"
    foreach: ${1..3}
    parallel: 2
    with: ${item}
    retry: {attempts: 2, delay: 1s, backoff: 1.5, max_delay: 1m}
    timeout: 1m
    queue_timeout: 1h
    on_error: continue
    rate: {key: "${item}", limit: 5, per: 1s}
    cache: {key: "${item}", for: 1h}
    compensate: {type: func, ref: undo}
  call:
    needs: [first]
    join: any
    type: http
    ref: /orders
    with: {connection: shop, method: PUT, headers: {}, query: {}, body: 1, mode: callback, save: false, accept: [404]}
    repeat: {from: first, while: pass < 2, max: 5}
  send: {type: mq, ref: orders, with: {connection: bus, headers: {}, body: 1, key: k, mode: request}}
  child: {type: flow, ref: machine}
  nap: {type: sleep, with: {for: 1h}}
  alarm: {type: sleep, with: {until: "2027-03-14T09:00:00Z"}}
  hear: {type: wait, with: {signal: go, event: paid, match: {}, lookback: 5m}}
  choose:
    type: decide
    with: {hit: unique, rules: [{when: "true", then: 1}]}
  review:
    type: human
    with:
      assignee: manager
      users: [deputy]
      groups: [finance]
      form: {approved: boolean}
      data: 1
      due: 2d
      remind: 1d
      escalate: {assignee: director, users: [deputy], groups: [board]}
output: ${nodes.first}
---
flow: machine
initial: open
states:
  open: {name: Open, description: A state., on_enter: {type: set}, on_exit: {type: set}}
  done: {final: true}
transitions:
  - {from: open, to: done, trigger: close, guard: {type: func, ref: may-close}}
