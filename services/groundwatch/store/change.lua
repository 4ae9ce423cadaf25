-- Changes a source's health or a zone's arming and logs it, unless another replica has just done so.
-- ARGV: the field, the value that it must still have, the new value, and the Event or "".
local states, events = unpack(KEYS)
if (redis.call('HGET', states, ARGV[1]) or '') ~= ARGV[2] then return 0 end
redis.call('HSET', states, ARGV[1], ARGV[3])
if ARGV[4] ~= '' then redis.call('XADD', events, 'MAXLEN', '~', 30000, '*', 'event', ARGV[4]) end
return 1
