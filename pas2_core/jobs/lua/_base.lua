-- Put before every script. ARGV[1] is the key prefix. Times are Redis's own, in milliseconds.
local P = ARGV[1]
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- A full Redis refuses a script only at its first write, and never refuses a delete. Scripts that
-- save paid work or free memory start with this one.
local function even_when_full()
  redis.call('DEL', P .. 'nothing')
end

local function as_table(flat)
  local found = {}
  for i = 1, #flat, 2 do found[flat[i]] = flat[i + 1] end
  return found
end

-- The share of maxmemory in use. Some hosts forbid INFO.
local function memory_used()
  local info = redis.pcall('INFO', 'memory')
  if type(info) ~= 'string' then return 0 end
  local limit = tonumber(string.match(info, '\nmaxmemory:(%d+)')) or 0
  return limit > 0 and string.match(info, '\nused_memory:(%d+)') / limit or 0
end
