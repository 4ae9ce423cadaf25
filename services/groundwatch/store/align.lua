-- Joins the sources' parts of each window, and queues each zone's windows in order.
--
-- parts     hash    zone|window|source -> features
-- marks     hash    zone|source -> its last window;  zone|source| -> when it sent that;
--                   zone -> the last window released;  zone| -> its sources
-- waiting   zset    zone|window, in lexical order
-- arrivals  zset    zone|window, by when the first part came
-- queue     stream  zone, window, late, queued_ms, then one field for each source
--
-- ARGV: deadline in ms, horizon in windows, longest lead in windows, longest queue, source,
-- then for each part: zone, the zone's sources, window, features. With no parts, it sweeps.
local parts, marks, waiting, arrivals, queue = unpack(KEYS)
local deadline, horizon, longest_lead, longest_queue = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local S = '\31'
-- A source that is behind but still sending is waited for, up to this many deadlines.
local PATIENCE = 4
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function mark(field) return tonumber(redis.call('HGET', marks, field)) or -1 end
local function member(zone, window) return zone .. S .. string.format('%012d', window) end

local function oldest(zone)
  local found = redis.call('ZRANGEBYLEX', waiting, '[' .. zone .. S, '(' .. zone .. S .. ':', 'LIMIT', 0, 1)[1]
  return found and tonumber(string.sub(found, -12))
end

local function sources_of(zone)
  local names = {}
  for name in string.gmatch(redis.call('HGET', marks, zone .. S), '[^\31]+') do names[#names + 1] = name end
  return names
end

local function enqueue(zone, window, late, fields)
  local number = redis.call('HINCRBY', marks, S, 1)
  redis.call('XADD', queue, string.format('%d-0', number), 'zone', zone, 'window', string.format('%d', window), 'late', late,
    'queued_ms', string.format('%d', now), unpack(fields))
end

-- Releases the zone's windows up to `last`, and any later ones that no source can still add to.
local function release(zone, last)
  local sources, passed = sources_of(zone), math.huge
  local names = {}
  for i, source in ipairs(sources) do names[i] = zone .. S .. source end
  for _, found in ipairs(redis.call('HMGET', marks, unpack(names))) do passed = math.min(passed, tonumber(found) or -1) end
  local window = oldest(zone)
  while window and window <= math.max(last, passed) do
    local name, fields = member(zone, window), {}
    for _, source in ipairs(sources) do
      local features = redis.call('HGET', parts, name .. S .. source)
      if features then
        redis.call('HDEL', parts, name .. S .. source)
        fields[#fields + 1], fields[#fields + 2] = S .. source, features
      end
    end
    enqueue(zone, window, '', fields)
    redis.call('ZREM', waiting, name)
    redis.call('ZREM', arrivals, name)
    redis.call('HSET', marks, zone, string.format('%d', window))
    window = oldest(zone)
  end
end

local function catching_up(zone, window)
  for _, source in ipairs(sources_of(zone)) do
    local last = mark(zone .. S .. source)
    if last < window and window - last <= horizon and now - mark(zone .. S .. source .. S) < deadline then return true end
  end
  return false
end

if #ARGV == 5 then
  local due = redis.call('ZRANGEBYSCORE', arrivals, '-inf', now - deadline, 'WITHSCORES', 'LIMIT', 0, 2000)
  for i = 1, #due, 2 do
    local zone, window = string.sub(due[i], 1, -14), tonumber(string.sub(due[i], -12))
    if now - due[i + 1] >= PATIENCE * deadline or not catching_up(zone, window) then release(zone, window) end
  end
  return {}
end

-- Push back, writing nothing, when the scorers are behind or this source is far ahead of the others.
local source = ARGV[5]
if redis.call('XLEN', queue) >= longest_queue then return false end
local lead = oldest(ARGV[6])
if lead and mark(ARGV[6] .. S .. source) - lead >= longest_lead then return false end

local repeated, late, dropped = 0, 0, 0
for i = 6, #ARGV, 4 do
  local zone, sources, window, features = ARGV[i], ARGV[i + 1], tonumber(ARGV[i + 2]), ARGV[i + 3]
  local known = redis.call('HGET', marks, zone .. S)
  if known ~= sources then
    -- The site file has changed. What was collected under the old one goes out under it.
    if known then release(zone, math.huge) end
    redis.call('HSET', marks, zone .. S, sources)
  end
  if window <= mark(zone .. S .. source) then
    repeated = repeated + 1
  else
    redis.call('HSET', marks, zone .. S .. source, ARGV[i + 2], zone .. S .. source .. S, string.format('%d', now))
    local released = mark(zone)
    if window > released then
      local name = member(zone, window)
      redis.call('HSET', parts, name .. S .. source, features)
      redis.call('ZADD', waiting, 0, name)
      redis.call('ZADD', arrivals, 'NX', now, name)
    elseif released - window > horizon then
      dropped = dropped + 1
    elseif features ~= '' then
      late = late + 1
      enqueue(zone, window, source, {S .. source, features})
    end
    release(zone, -1)
  end
end
return {repeated, late, dropped}
