flow: dag
triggers: [{event: arrived, key: "${event.key}"}]
nodes:
  each: {type: each, foreach: "${1..20}", with: "${item}"}
  big: {type: set, with: "${input}"}
  nap: {type: sleep, with: {for: 800000h}}
  go: {type: wait, with: {signal: go}}
  shipped: {type: wait, with: {event: shipped, match: {key: "${input.key}"}}}
  ask: {type: human, with: {groups: [finance]}}
  child: {type: flow, ref: leaf}
  end:
    needs: [each, big, nap, go, shipped, ask, child]
    type: set
    with: ${sum(nodes.each) + nodes.big.n + nodes.ask.n}
output: ${nodes.end}
