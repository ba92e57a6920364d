mocks:
  rebuild: {output: {id: "${with.id}", tier: gold}, takes: 30s}
  index: {}

cases:
  - name: a burst for one customer becomes one run
    steps:
      - {event: customers.changed, data: {id: 7, field: email}}
      - {event: customers.changed, data: {id: 7, field: address}}
      - {event: customers.changed, data: {id: 7, field: email}}
      - expect: {runs: 0}
    expect:
      runs: 1
      output: {id: 7, events: 3}
      nodes:
        rebuild: {with: {id: 7, fields: [email, address]}}

  - name: each customer has a run
    steps:
      - {event: customers.changed, data: {id: 7, field: email}}
      - {event: customers.changed, data: {id: 8, field: email}}
    expect: {runs: 2}

  - name: what comes during a run becomes one more, which finds the index up to date
    steps:
      - {event: customers.changed, data: {id: 7, field: email}}
      - advance: 2s
      - {event: customers.changed, data: {id: 7, field: phone}}
      - advance: 20s
      - {event: customers.changed, data: {id: 7, field: address}}
      - expect: {runs: 1, status: running}
    expect:
      runs: 2
      output: {id: 7, events: 2}
      calls: [rebuild]
