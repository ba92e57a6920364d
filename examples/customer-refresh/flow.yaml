flow: customer-refresh
description: Refreshes a customer's orders and account side by side, and adds up the two.

inputs:
  id: {type: integer, required: true}

triggers:
  - event: customers.changed
    when: event.tier != "test"
    input: {id: "${event.id}"}

nodes:
  user:
    type: func
    ref: refresh-user
    with: {id: "${input.id}"}

  orders:
    needs: [user]
    type: http
    ref: https://orders.example.com/customers/${input.id}/refresh
    with: {method: POST, body: "${nodes.user}"}
    retry: {attempts: 5, delay: 200ms}

  account:
    needs: [user]
    type: mq
    ref: accounts.refresh
    with: {mode: request, body: {id: "${input.id}"}}

  summary:
    needs: [orders, account]
    type: set
    with:
      customer: ${nodes.user.name}
      total: ${nodes.orders.body.total + nodes.account.total}

output: ${nodes.summary}
