flow: debounced-refresh
description: Rebuilds a customer's profile once for each burst of changes.

triggers:
  - event: customers.changed
    debounce: {key: "${event.id}", quiet: 1s, max: 10s}
    input: {id: "${event.id}"}

nodes:
  rebuild:
    type: func
    ref: rebuild-profile
    with:
      id: ${input.id}
      fields: ${uniq(map(input.events, .field))}
  # A profile that comes out the same is not indexed again.
  index:
    needs: rebuild
    type: func
    ref: index-profile
    with: ${nodes.rebuild}
    cache: {for: 1h}

output:
  id: ${input.id}
  events: ${len(input.events)}
