-- Stores an alarm's evidence, if any is given, and drops the oldest until the rest is within its limits.
--
-- by_alarm  hash  alarm id -> evidence;  "" -> the size of all
-- order     zset  alarm id, by when its evidence was first stored
--
-- ARGV: the longest life in ms, the most bytes, and optionally an alarm's id and its evidence.
local by_alarm, order = unpack(KEYS)
local now = redis.call('TIME')[1] * 1000
local function resize(id, size) return redis.call('HINCRBY', by_alarm, '', size - redis.call('HSTRLEN', by_alarm, id)) end
if ARGV[3] then
  resize(ARGV[3], #ARGV[4])
  redis.call('HSET', by_alarm, ARGV[3], ARGV[4])
  redis.call('ZADD', order, 'NX', now + redis.call('TIME')[2] / 1000, ARGV[3])
end
while true do
  local id, stored = unpack(redis.call('ZRANGE', order, 0, 0, 'WITHSCORES'))
  if not id or (now - stored < tonumber(ARGV[1]) and tonumber(redis.call('HGET', by_alarm, '')) <= tonumber(ARGV[2])) then return end
  resize(id, 0)
  redis.call('HDEL', by_alarm, id)
  redis.call('ZREM', order, id)
end
