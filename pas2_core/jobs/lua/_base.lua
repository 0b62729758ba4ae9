-- Helpers that come before every script. ../scripts.py explains `key`, `args` and `rest`,
-- ../keys.py each key, and ../record.py each field of a job. Times are Redis's, in milliseconds.
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local now_in_microseconds = clock[1] * 1000000 + clock[2]

-- Build a key that a script finds only as it runs, and so cannot declare.
local function key_of(...) return args.prefix .. table.concat({...}, ':') end

-- Read some fields of a hash, by name. A missing field is nil.
local function read(hash, ...)
  local names, fields = {...}, {}
  for i, value in ipairs(redis.call('HMGET', hash, ...)) do fields[names[i]] = value or nil end
  return fields
end

local function read_all(hash)
  local flat, fields = redis.call('HGETALL', hash), {}
  for i = 1, #flat, 2 do fields[flat[i]] = flat[i + 1] end
  return fields
end

-- A message only tells listeners to look again, and they also poll. So an ACL that forbids PUBLISH
-- must not stop the script halfway.
local function notify(channel, message) redis.pcall('PUBLISH', channel, message) end

-- A full Redis rejects a script at its first write, unless that write is a delete. Scripts that
-- save paid work or free memory therefore begin by deleting a key that never exists.
local function even_when_full() redis.call('DEL', key.nothing) end
