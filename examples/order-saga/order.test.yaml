mocks:
  reserve: {output: {reservation: R-1}}
  charge: {output: {payment: P-1}}
  ship: {output: {tracking: T-1}}
  reserve:undo: {}
  charge:undo: {}

cases:
  - name: a packed order is shipped
    input: &order {order: A-1, amount: 120}
    steps:
      - advance: 2d
      - {signal: packed, data: {address: Dock 4}}
    expect:
      output: {tracking: T-1}
      calls: [reserve, charge, ship]
      took: 2d

  - name: a declined card releases the stock
    input: *order
    mocks:
      charge: {error: card declined, permanent: true}
    expect:
      status: failed
      error: card declined
      calls: [reserve, charge, "reserve:undo"]

  - name: a payment service that is briefly down is tried again
    input: *order
    mocks:
      charge: {attempt: 1, error: unavailable}
    steps:
      - {signal: packed, data: {address: Dock 4}}
    expect:
      nodes:
        charge: {attempts: 2}

  - name: an order that is not packed in a week is refunded, and then released
    input: *order
    expect:
      status: failed
      took: 7d
      calls: [reserve, charge, "charge:undo", "reserve:undo"]
      nodes:
        charge:undo: {with: {payment: P-1}}

  - name: so is one that is cancelled
    input: *order
    steps:
      - do: cancel
    expect:
      status: cancelled
      calls: [reserve, charge, "charge:undo", "reserve:undo"]
