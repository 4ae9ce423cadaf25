-- Adds a model version and makes it the wanted one, unless things have moved on since it was prepared.
-- ARGV: its number, the version that must still be wanted, "1" if a pin stops it, its ModelVersion, its file.
local models = KEYS[1]
local latest, wanted, pinned = unpack(redis.call('HMGET', models, 'latest', 'wanted', 'pinned'))
if (tonumber(latest) or 0) + 1 ~= tonumber(ARGV[1]) or (wanted or '0') ~= ARGV[2] or (ARGV[3] == '1' and pinned == '1') then
  return 0
end
redis.call('HSET', models, 'latest', ARGV[1], 'wanted', ARGV[1], 'pinned', 0, 'version:' .. ARGV[1], ARGV[4], 'file:' .. ARGV[1], ARGV[5])
return 1
