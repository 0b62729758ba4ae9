-- include: queues
-- Tracks the size of recent results, less what their requests supplied. It is kept by route,
-- since a route's jobs take the same steps: small results of grounding must not hide larger ones.

-- How far one result moves the average. It rises fast and falls slowly, to err on the safe side.
local WEIGHT_OF_LARGER, WEIGHT_OF_SMALLER = 1 / 4, 1 / 32

local function size_field(queue) return string.sub(redis.sha1hex(parse_queue(queue).route), 1, 12) end

local function read_size(field)
  local bytes, per_wording = string.match(redis.call('HGET', key.sizes, field) or '', '(%d+) (%d+)')
  return tonumber(bytes), tonumber(per_wording)
end

-- The average bytes of recent results in the queue's route: in all, and for each wording.
local function recent_size(queue) return read_size(size_field(queue)) end

local function moved(average, size)
  if not average then return size end
  return average + (size - average) * (size > average and WEIGHT_OF_LARGER or WEIGHT_OF_SMALLER)
end

local function note_size(queue, wordings, size, retention)
  local field = size_field(queue)
  local bytes, per_wording = read_size(field)
  local both = string.format('%d %d', moved(bytes, size), moved(per_wording, size / wordings))
  redis.call('HSET', key.sizes, field, both)
  redis.call('PEXPIRE', key.sizes, retention)
end
