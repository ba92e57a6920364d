// Flows that several tests use. No worker serves their funcs, so a test decides how each task ends.

export const refresh = `flow: customer-refresh
name: Refresh a customer
description: Reloads a customer's orders and account, and stores a summary.
inputs:
  id: {type: integer, required: true, description: The customer's number}
nodes:
  user: {type: func, ref: user, with: {id: "\${input.id}"}}
  orders: {needs: user, type: func, ref: orders, with: {user: "\${nodes.user}"}, retry: {attempts: 2, delay: 10ms}}
  account: {needs: user, type: func, ref: account}
  summary: {needs: [orders, account], type: set, with: {orders: "\${nodes.orders}"}}
output: \${nodes.summary}
`;

export const expense = `flow: expense-claim
name: Expense claim
nodes:
  check: {type: func, ref: check}
  approve:
    name: Approve the claim
    needs: check
    type: human
    with:
      groups: [managers]
      due: 48h
      data: \${input}
      form:
        approved: {type: boolean, required: true}
        limit: {type: integer}
        comment: {type: string}
output: \${nodes.approve}
`;

export const leave = `flow: leave-request
initial: draft
states:
  draft: {}
  submitted: {}
  approved: {final: true}
  rejected: {}
transitions:
  - {from: draft, to: submitted, trigger: submit, guard: data.days <= 3}
  - {from: submitted, to: approved, trigger: approve}
  - {from: submitted, to: rejected, trigger: reject}
  - {from: rejected, to: draft, trigger: revise}
`;

export const backfill = `flow: backfill
nodes:
  load: {type: func, ref: load, foreach: "\${input.items}", parallel: 1000, with: {n: "\${item}"}}
  done: {needs: load, type: set}
`;

export const onboarding = `flow: onboarding
inputs:
  id: {type: integer, required: true}
triggers:
  - event: customers.created
nodes:
  cool-off: {type: sleep, with: {for: 1h}}
  verified: {type: wait, with: {signal: verified}}
  refresh: {needs: [cool-off, verified], type: flow, ref: customer-refresh, with: {id: "\${input.id}"}}
`;
