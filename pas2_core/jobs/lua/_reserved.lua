-- Keeps `key.reserved`, the bytes set aside for unfinished jobs' results: see _room.lua.

local function reserve(bytes) redis.call('INCRBY', key.reserved, bytes) end

local function unreserve(bytes)
  if redis.call('DECRBY', key.reserved, bytes) <= 0 then redis.call('DEL', key.reserved) end
end
