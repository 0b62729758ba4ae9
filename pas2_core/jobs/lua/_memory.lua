-- Reads how much of its memory Redis has in use.

-- Returns the bytes in use and maxmemory, which is 0 if there is no limit or INFO is forbidden.
local function memory()
  local info = redis.pcall('INFO', 'memory')
  if type(info) ~= 'string' then return 0, 0 end
  return tonumber(string.match(info, '\nused_memory:(%d+)')), tonumber(string.match(info, '\nmaxmemory:(%d+)')) or 0
end

-- The share of maxmemory that is in use.
local function memory_used()
  local used, limit = memory()
  return limit > 0 and used / limit or 0
end
