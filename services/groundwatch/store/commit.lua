-- Records all that follows from a batch of windows, in one step and only once.
--
-- ARGV: the cursor that the scorer started from, the new one, the scores and their embeddings, the most
-- alarms to keep, the number of trackers, then each tracker's field and state, then for each event:
-- the Event, the alarm's id, the Alarm, its zone, its place in the order, and "1" if it is active.
local queue, trackers, events, scores, alarms, order, active = unpack(KEYS)
local S = '\31'
if (redis.call('HGET', trackers, '') or '0') ~= ARGV[1] then return 0 end
redis.call('HSET', trackers, '', ARGV[2])
redis.call('XTRIM', queue, 'MINID', ARGV[2] .. '-1')
if ARGV[3] ~= '' then
  redis.call('XADD', scores, 'MAXLEN', 256, '*', 'scores', ARGV[3], 'embeddings', ARGV[4], 'at_s', redis.call('TIME')[1])
end
local most, first_event = tonumber(ARGV[5]), 7 + 2 * ARGV[6]
for i = 7, first_event - 1, 2 do redis.call('HSET', trackers, ARGV[i], ARGV[i + 1]) end
for i = first_event, #ARGV, 6 do
  local id, zone, place = ARGV[i + 1], ARGV[i + 3], ARGV[i + 4]
  redis.call('XADD', events, 'MAXLEN', '~', 30000, '*', 'event', ARGV[i])
  if ARGV[i + 5] == '1' then redis.call('HSET', active, id, zone) else redis.call('HDEL', active, id) end
  redis.call('HSET', alarms, id, ARGV[i + 2])
  redis.call('ZADD', order, 0, S .. place .. S .. zone, 0, zone .. S .. place .. S .. zone)
end
while redis.call('HLEN', alarms) > most do
  local first = redis.call('ZRANGE', order, 0, 0)[1]
  local id, zone = string.match(first, '^\31%d+:(%x+)\31(.*)$')
  redis.call('ZREM', order, first, zone .. first)
  redis.call('HDEL', alarms, id)
end
return 1
