flow: order-saga
description: Reserves, charges and ships an order, and undoes what it did if a later step fails.

inputs:
  order: {type: string, required: true}
  amount: {type: integer, required: true}

nodes:
  reserve:
    type: func
    ref: reserve-stock
    with: {order: "${input.order}"}
    compensate: {type: func, ref: release-stock, with: "${nodes.reserve}"}
  charge:
    needs: reserve
    type: func
    ref: charge-card
    with: {order: "${input.order}", amount: "${input.amount}"}
    compensate: {type: func, ref: refund, with: "${nodes.charge}"}
  packed:
    needs: charge
    type: wait
    with: {signal: packed}
    timeout: 7d
  ship:
    needs: packed
    type: func
    ref: ship
    with: {order: "${input.order}", address: "${nodes.packed.address}"}

output: ${nodes.ship}
