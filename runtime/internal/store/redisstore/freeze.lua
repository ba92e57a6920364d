#!lua flags=allow-oom
-- Copies a partition in one step, so that the copy can be read at leisure while commits go on.
--
-- KEYS: the head, the records, the index, and the names for the copies of those two
-- ARGV: how many seconds the copies outlive a reader that dies
-- Returns the head, or '' if the partition is empty.
if redis.call('EXISTS', KEYS[1], KEYS[2], KEYS[3]) < 3 then
  return ''
end
for i = 2, 3 do
  redis.call('COPY', KEYS[i], KEYS[i + 2])
  redis.call('EXPIRE', KEYS[i + 2], ARGV[1])
end
return redis.call('GET', KEYS[1])
