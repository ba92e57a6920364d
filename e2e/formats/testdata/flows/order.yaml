flow: order
concurrency: {limit: 1}
nodes:
  hold: {type: hold, with: fresh}
  flaky: {type: flaky, rate: {limit: 100, per: 1h}, cache: {for: 1h}, retry: {delay: 800000h, max_delay: 800000h}}
output: ${nodes.hold}
