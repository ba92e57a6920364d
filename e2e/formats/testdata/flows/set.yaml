flow: set
triggers:
  - all: {events: [paid, packed], key: "${event.order}", within: 800000h}
    key: set
nodes:
  all: {type: set, with: "${input.events}"}
output: ${nodes.all}
