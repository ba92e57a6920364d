flow: machine
initial: draft
states: {draft: {}, sent: {}, closed: {final: true}}
transitions:
  - {from: draft, to: sent, trigger: send}
  - {from: sent, to: closed, trigger: close, guard: vars.n == 1}
