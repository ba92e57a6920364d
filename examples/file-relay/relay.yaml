flow: file-relay
description: Downloads an export when it is announced, and sends it unchanged to each mirror.

triggers:
  - event: export.ready

inputs:
  url: {type: string, required: true}
  mirrors: {type: array, required: true}

nodes:
  download:
    type: http
    ref: ${input.url}
    with: {save: true}
  upload:
    needs: download
    foreach: ${input.mirrors}
    type: http
    ref: ${item}
    with: {method: PUT, body: "${nodes.download.body}"}

output: ${nodes.download.body}
