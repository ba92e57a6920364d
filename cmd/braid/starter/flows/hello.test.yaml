cases:
  - name: greets by name
    input: {name: reader}
    mocks:
      greet: {output: {text: "Hello, reader!"}}
    expect:
      nodes:
        greet: {with: {name: reader}}
      output: {text: "Hello, reader!", letters: 6}

  - name: tries a busy worker again
    input: {}
    mocks:
      greet:
        - {attempt: 1, error: busy}
        - {output: {text: "Hello, world!"}}
    expect:
      nodes:
        greet: {attempts: 2}
