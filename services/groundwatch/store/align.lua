-- Joins the sources' parts of each window, and queues each zone's windows in order.
--
-- parts     hash    zone|window|source -> features
-- marks     hash    zone|source -> its last window;  zone|source| -> when it sent that;
--                   zone -> the last window released;  zone| -> its sources
-- waiting   zset    zone|window, in lexical order
-- arrivals  zset    zone|window, by when the first part came
-- queue     stream  zone, window, late, queued_ms, then one field for each source
--
-- ARGV: deadline in ms, horizon in windows, longest lead in windows, the latest window that can exist by now,
-- then deliveries. With none, it sweeps.
-- A delivery is: source, longest queue, how many arguments follow, then for each part: zone, the zone's
-- sources, window, features. Its reply counts the parts that were repeated, late and dropped.
local parts, marks, waiting, arrivals, queue = unpack(KEYS)
local deadline, horizon, longest_lead = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local latest = tonumber(ARGV[4])
local S = '\31'
-- A source that is behind but still sending is waited for, up to this many deadlines.
local PATIENCE = 4
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local now_text = string.format('%d', now)

local function mark(field) return tonumber(redis.call('HGET', marks, field)) or -1 end
local function member(zone, window) return zone .. S .. string.format('%012d', window) end

local function oldest(zone)
  local found = redis.call('ZRANGEBYLEX', waiting, '[' .. zone .. S, '(' .. zone .. S .. ':', 'LIMIT', 0, 1)[1]
  return found and tonumber(string.sub(found, -12))
end

local function named(prefix, sources)
  local names = {}
  for source in string.gmatch(sources, '[^\31]+') do names[#names + 1] = prefix .. S .. source end
  return names
end

local function enqueue(zone, window, late, fields)
  local number = redis.call('HINCRBY', marks, S, 1)
  redis.call('XADD', queue, string.format('%d-0', number), 'zone', zone, 'window', string.format('%d', window), 'late', late,
    'queued_ms', now_text, unpack(fields))
end

-- Releases the zone's windows up to `last`.
local function release(zone, sources, last)
  local window = oldest(zone)
  while window and window <= last do
    local name, fields = member(zone, window), {}
    local names = named(name, sources)
    for i, features in ipairs(redis.call('HMGET', parts, unpack(names))) do
      if features then fields[#fields + 1], fields[#fields + 2] = string.sub(names[i], #name + 1), features end
    end
    redis.call('HDEL', parts, unpack(names))
    enqueue(zone, window, '', fields)
    redis.call('ZREM', waiting, name)
    redis.call('ZREM', arrivals, name)
    redis.call('HSET', marks, zone, string.format('%d', window))
    window = window < last and oldest(zone)
  end
end

local function catching_up(zone, sources, window)
  for _, name in ipairs(named(zone, sources)) do
    local last = mark(name)
    if last < window and window - last <= horizon and now - mark(name .. S) < deadline then return true end
  end
  return false
end

-- Returns which count the part adds to, if any.
local function put(source, zone, sources, window_text, features)
  local window, own, names = tonumber(window_text), zone .. S .. source, named(zone, sources)
  local known, released, last_windows
  local function read()
    last_windows = redis.call('HMGET', marks, zone .. S, zone, unpack(names))
    known = table.remove(last_windows, 1)
    for i, text in ipairs(last_windows) do last_windows[i] = tonumber(text) or -1 end
    released = table.remove(last_windows, 1)
  end
  read()
  if known ~= sources then
    -- The site file has changed. What was collected under the old one goes out under it.
    if known then release(zone, known, math.huge) end
    redis.call('HSET', marks, zone .. S, sources)
    read()
  end
  if math.max(released, unpack(last_windows)) > latest then
    -- The machine's clock has been set back. Without a fresh start, all data would pass for repeats.
    release(zone, sources, math.huge)
    redis.call('HDEL', marks, zone, unpack(names))
    read()
  end
  local passed, awaited, outcome = window, false, nil
  for i, name in ipairs(names) do
    local last = last_windows[i]
    if name == own and window <= last then return 1 end
    if name ~= own then passed, awaited = math.min(passed, last), awaited or last == window end
  end
  redis.call('HSET', marks, own, window_text, own .. S, now_text)
  if window > released then
    local name = member(zone, window)
    redis.call('HSET', parts, name .. S .. source, features)
    if not awaited then
      redis.call('ZADD', waiting, 0, name)
      redis.call('ZADD', arrivals, 'NX', now_text, name)
    end
  elseif released - window > horizon then
    outcome = 3
  elseif features ~= '' then
    outcome = 2
    enqueue(zone, window, source, {S .. source, features})
  end
  if passed > released then release(zone, sources, passed) end
  return outcome
end

-- Pushes back with an empty reply, writing nothing, when the scorers are behind or the source is far ahead.
local function deliver(source, longest_queue, first, last)
  if redis.call('XLEN', queue) >= longest_queue then return {} end
  local lead = oldest(ARGV[first])
  if lead and lead <= latest and mark(ARGV[first] .. S .. source) - lead >= longest_lead then return {} end
  local counts = {0, 0, 0}
  for i = first, last, 4 do
    local outcome = put(source, ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3])
    if outcome then counts[outcome] = counts[outcome] + 1 end
  end
  return counts
end

if #ARGV == 4 then
  local due = redis.call('ZRANGEBYSCORE', arrivals, '-inf', now - deadline, 'WITHSCORES', 'LIMIT', 0, 2000)
  for i = 1, #due, 2 do
    local zone, window = string.sub(due[i], 1, -14), tonumber(string.sub(due[i], -12))
    local sources = redis.call('HGET', marks, zone .. S)
    if now - due[i + 1] >= PATIENCE * deadline or not catching_up(zone, sources, window) then
      release(zone, sources, window)
    end
  end
end

local replies, at = {}, 5
while at <= #ARGV do
  local last = at + 2 + ARGV[at + 2]
  replies[#replies + 1] = deliver(ARGV[at], tonumber(ARGV[at + 1]), at + 3, last)
  at = last + 1
end
return replies
