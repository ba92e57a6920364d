#!lua
-- Writes one batch if the head is unchanged. The first line makes a full Redis refuse the
-- script as a whole, and not halfway.
--
-- KEYS: the head (string), the records (hash), the index (sorted set)
-- ARGV: the expected head, the new head, four counts, and then that many arguments
--       each for HSET, HDEL, ZADD and ZREM
-- Returns 1, or 0 if the head was another.
-- A head begins with its format, which the first commit of a later release raises.
local function place(head)
  return (string.gsub(head, '^%d+', ''))
end
if place(redis.call('GET', KEYS[1]) or '') ~= place(ARGV[1]) then
  return 0
end

-- The three keys count only together. An empty name keeps the two collections in being, so
-- that if one is deleted or evicted the partition is rebuilt, and not run on what is left.
if ARGV[1] == '' then
  redis.call('UNLINK', KEYS[2], KEYS[3])
  redis.call('HSET', KEYS[2], '', '')
  redis.call('ZADD', KEYS[3], 0, '')
elseif redis.call('EXISTS', KEYS[2], KEYS[3]) < 2 then
  redis.call('DEL', KEYS[1])
  return 0
end

local at = 7
local function write(command, key, count)
  local stop = at + tonumber(count)
  while at < stop do
    -- unpack fails near 8,000 values; an even step keeps pairs together.
    local last = math.min(at + 2000, stop) - 1
    redis.call(command, key, unpack(ARGV, at, last))
    at = last + 1
  end
end

write('HSET', KEYS[2], ARGV[3])
write('HDEL', KEYS[2], ARGV[4])
write('ZADD', KEYS[3], ARGV[5])
write('ZREM', KEYS[3], ARGV[6])
redis.call('SET', KEYS[1], ARGV[2])
return 1
