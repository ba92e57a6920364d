flow: word-count
inputs:
  text: {type: string, required: true}
  seconds: {type: number, default: 0}
nodes:
  count:
    type: func
    ref: count-words
    with: {text: "${input.text}", seconds: "${input.seconds}"}
output: ${nodes.count}
