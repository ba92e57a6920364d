flow: paged-backfill
description: Copies a table page by page, a few rows at a time, within the target's rate.

inputs:
  table: {type: string, required: true}

priority: low
concurrency: {key: "${input.table}", overflow: skip}

nodes:
  page:
    type: func
    ref: read-page
    with:
      table: ${input.table}
      cursor: ${previous?.next ?? 0}
  copy:
    needs: page
    foreach: ${nodes.page.rows}
    parallel: 4
    rate: {limit: 100, per: 1s}
    type: func
    ref: write-row
    with: ${item}
  progress:
    needs: copy
    type: set
    with:
      next: ${nodes.page.next}
      pages: ${pass}
      rows: ${(previous?.rows ?? 0) + len(nodes.copy)}
    repeat: {from: page, while: nodes.page.next != null, max: 10000}

output:
  pages: ${nodes.progress.pages}
  rows: ${nodes.progress.rows}
