flow: expense-claim
description: A manager approves a claim, finance reviews a large one, and the outcome is written to the ledger.

# Start it with the claim's number as its business key, and it runs once for each claim.
inputs:
  claim: {type: string, required: true}
  amount: {type: number, required: true}

nodes:
  manager:
    type: human
    name: Approve the claim
    with:
      groups: [managers]
      data: ${input}
      form: &decision
        approved: {type: boolean, required: true}
  finance:
    needs: manager
    when: nodes.manager.approved && input.amount > 5000
    type: human
    name: Review a large claim
    with:
      groups: [finance]
      data: ${input}
      form: *decision
  archive:
    needs: [manager, finance]
    type: http
    ref: https://ledger.example.com/claims/${input.claim}/archive
    with:
      method: POST
      body:
        amount: ${input.amount}
        approved: ${(nodes.finance ?? nodes.manager).approved}
    retry: {attempts: 10, delay: 1s}
