mocks:
  page:
    - {call: 1, output: {rows: [1, 2, 3], next: 3}}
    - {output: {rows: [4, 5], next: null}}
  copy: {}

cases:
  - name: every page is copied
    input: {table: orders}
    expect:
      output: {pages: 2, rows: 5}
      nodes:
        page: {with: {table: orders, cursor: 3}}
        copy: {calls: 5}

  - name: an empty table is one page
    input: {table: orders}
    mocks:
      page: {output: {rows: [], next: null}}
    expect:
      output: {pages: 1, rows: 0}

  - name: a retry copies only the row that failed
    input: {table: orders}
    mocks:
      copy: {call: 2, error: duplicate key, permanent: true}
    steps:
      - expect: {status: failed, error: item 1 failed}
      - do: retry
    expect:
      output: {pages: 2, rows: 5}
      nodes:
        copy: {calls: 6}

  - name: the table must be named
    refused: '"table" is required'
