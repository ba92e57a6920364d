flow: debounced
triggers:
  - {event: changed, debounce: {quiet: 3s}}
nodes:
  all: {type: set, with: "${input.events}"}
output: ${nodes.all}
