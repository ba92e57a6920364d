flow: leave-request
description: An employee asks for up to three days off, and asks again if the request is rejected.

inputs:
  employee: {type: string, required: true}

initial: draft
states:
  draft: {}
  submitted: {}
  approved: {}
  rejected: {}
  archived: {final: true}

transitions:
  - {from: draft, to: submitted, trigger: submit, guard: data.days > 0 && data.days <= 3}
  - {from: submitted, to: approved, trigger: approve}
  - {from: submitted, to: rejected, trigger: reject}
  - {from: rejected, to: submitted, trigger: resubmit, guard: data.days > 0 && data.days <= 3}
  - {from: [approved, rejected], to: archived, trigger: archive}

output:
  employee: ${input.employee}
  days: ${vars.days}
  outcome: ${transition.from}
