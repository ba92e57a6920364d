cases:
  - name: three days are approved and archived
    input: &request {employee: employee-1}
    steps:
      - {transition: submit, data: {days: 3}}
      - transition: approve
      - transition: archive
    expect:
      state: archived
      output: {employee: employee-1, days: 3, outcome: approved}

  - name: four days cannot be submitted, nor can none
    input: *request
    steps:
      - {transition: submit, data: {days: 4}, refused: data.days <= 3 is false}
      - {transition: submit, refused: the guard}
    expect:
      state: draft

  - name: a draft cannot be approved
    input: *request
    steps:
      - {transition: approve, refused: "its triggers are: submit"}
    expect:
      state: draft

  - name: a rejected request is resubmitted under the same limit
    input: *request
    steps:
      - {transition: submit, data: {days: 3}}
      - transition: reject
      - {transition: resubmit, data: {days: 5}, refused: the guard}
      - {transition: resubmit, data: {days: 1}}
      - transition: approve
      - transition: archive
    expect:
      output: {employee: employee-1, days: 1, outcome: approved}

  - name: a rejected request is archived
    input: *request
    steps:
      - {transition: submit, data: {days: 2}}
      - transition: reject
      - transition: archive
    expect:
      output: {employee: employee-1, days: 2, outcome: rejected}
