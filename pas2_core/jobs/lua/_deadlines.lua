-- The fleet's clock, on which jobs' deadlines run.

-- The reaper ticks every second. A longer silence than this means that no worker was up.
local LONGEST_TICK = 3000

-- Deadlines run on a clock that stands still while no worker is up. reap.lua keeps it.
local function fleet_time()
  local fleet = read(key.clock, 'seen', 'downtime')
  return math.min(now, (tonumber(fleet.seen) or now) + LONGEST_TICK) - (tonumber(fleet.downtime) or 0)
end

-- Whether Redis or the whole fleet has just been away. Living workers may not have reported yet.
local function fleet_is_returning()
  local fleet = read(key.clock, 'seen', 'grace')
  return now - (fleet.seen or now) > LONGEST_TICK or now < (tonumber(fleet.grace) or 0)
end
