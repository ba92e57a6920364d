# yaml-language-server: $schema=../flow.schema.json
flow: hello
description: Greets someone, and counts the letters of their name meanwhile.

inputs:
  name: {type: string, default: world}

triggers:
  - event: people.arrived

nodes:
  greet:
    type: func
    ref: greet
    with: {name: "${input.name}"}
    retry: {attempts: 3, delay: 1s}

  measure:
    type: set
    with: {letters: "${len(input.name)}"}

  card:
    needs: [greet, measure]
    type: set
    with:
      text: ${nodes.greet.text}
      letters: ${nodes.measure.letters}

output: ${nodes.card}
