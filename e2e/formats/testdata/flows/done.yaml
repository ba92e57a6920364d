flow: done
nodes:
  a: {type: echo, with: "${input}"}
output: ${nodes.a}
