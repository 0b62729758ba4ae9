-- include: memory, sizes
-- Decides whether Redis has the memory to finish more jobs, beside those that it has accepted.

-- The share of maxmemory that records and results may be planned to fill. The rest is for running
-- jobs' messages and for connections. A bulk backlog leaves some room for interactive checks.
local PLANNED_SHARE = {bulk = 0.8, interactive = 0.85}
-- Redis's allocator rounds a text's size up by as much as a quarter.
local ROUNDING = 1.25
-- A record's other fields, and its entries in queues, the feed and the history's stream.
local BYTES_BESIDE = 1500

-- By queue, the memory that a new job's result will take. It stays empty if there is no maxmemory.
local expected_bytes = {}

local function stored(bytes) return math.floor(bytes * ROUNDING + BYTES_BESIDE) end

-- How many jobs are unfinished, and the memory that their results will take. That is what was
-- reserved for them, or what recent results suggest if that is more: results may have grown since,
-- and nothing was reserved while there was no maxmemory.
local function owed(usual_guess)
  local unfinished, suggested, largest = 0, 0, 0
  for _, queue in ipairs(redis.call('SMEMBERS', key.queues)) do
    local waiting = redis.call('ZCARD', key_of('queue', queue))
    local recent = recent_size(queue)
    local each = stored(recent or usual_guess)
    unfinished, suggested, largest = unfinished + waiting, suggested + waiting * each, math.max(largest, each)
  end
  local running = redis.call('HLEN', key.admitted)
  local reserved = tonumber(redis.call('GET', key.reserved)) or 0
  if unfinished + running == 0 and reserved ~= 0 then  -- An evicted job gives nothing back.
    redis.call('DEL', key.reserved)
    reserved = 0
  end
  return unfinished + running, math.max(reserved, suggested + running * largest)
end

-- Returns nothing if the new jobs fit, and otherwise the reply that `no_room` in ../room.py reads.
-- `demand` is JSON from `demand_of` in that file.
local function lack_of_room(lane, demand)
  local used, limit = memory()
  if limit == 0 then return nil end
  demand = cjson.decode(demand)
  local new_jobs, new_bytes, guessed = 0, 0, 0
  for queue, jobs in pairs(demand.queues) do
    local _, per_wording = recent_size(queue)
    if not per_wording then guessed = 1 end
    local results = jobs.supplied + (per_wording and per_wording * jobs.wordings or jobs.guess)
    expected_bytes[queue] = stored(results / jobs.count)
    new_jobs = new_jobs + jobs.count
    new_bytes = new_bytes + jobs.count * (stored(jobs.requests / jobs.count) + expected_bytes[queue])
  end
  local unfinished, owed_bytes = owed(demand.usual_guess)
  if used + owed_bytes + new_bytes <= PLANNED_SHARE[lane] * limit then return nil end
  return {'memory', math.floor(100 * used / limit), unfinished, math.floor(new_bytes / math.max(new_jobs, 1)), guessed}
end
