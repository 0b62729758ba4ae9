-- include: deadlines, due, release
-- Find the jobs whose worker died, whose message was lost, or whose time is up.
--
-- args.groups       JSON: for each group that has a worker to take messages, the age of the oldest
--                   message that waits for a thread, by "LANE|KIND" of step
-- args.lease        how long a step's owner may be silent
-- args.clock_kept   how long the fleet's clock outlasts the last worker
--
-- Returns the jobs for the planner, and the groups that left jobs behind and have no worker.
-- Returns nothing if it is too early to tell.
local MAX_CRASHES = 4
local DEADLINES_AT_ONCE = 500
-- Every worker runs this script each second, and one run in that time is enough.
local SHORTEST_TICK = 400
-- After Redis or the whole fleet was away, workers that lived get this long to renew their leases.
local LONGEST_GRACE = 5000
-- How far a worker's clock, which dates the messages, may differ from Redis's.
local CLOCK_SLACK = 1000

local lease, groups = tonumber(args.lease), cjson.decode(args.groups)
local fleet = read(key.clock, 'reaped', 'seen', 'grace')
if math.abs(now - (fleet.reaped or 0)) < SHORTEST_TICK then return nil end
even_when_full()
redis.call('HSET', key.clock, 'reaped', now, 'seen', now)
local silence = now - (fleet.seen or now)
redis.call('PEXPIRE', key.clock, args.clock_kept)
if silence > LONGEST_TICK then
  redis.call('HINCRBY', key.clock, 'downtime', silence - LONGEST_TICK)
  redis.call('HSET', key.clock, 'grace', now + math.min(lease, LONGEST_GRACE))
  return nil
end
if now < (tonumber(fleet.grace) or 0) then return nil end

-- Messages leave a queue in order, so one that is younger than the oldest there is not lost.
local function is_still_queued(job, step, due)
  local ages = job.lane and groups[job.group or '']
  local oldest = ages and ages[job.lane .. '|' .. string.match(step, '^%a+')]
  local sent = due - lease
  return oldest and now - sent <= oldest + CLOCK_SLACK
end

local stalled, crashed = {}, {}
local overdue = redis.call('ZRANGE', key.steps, 0, now, 'BYSCORE', 'WITHSCORES')
for i = 1, #overdue, 2 do
  local id, step = string.match(overdue[i], '^(%x+):(.*)$')
  local job_key, owner_field = key_of('job', id), 'owner:' .. step
  local readable, job = pcall(read, job_key, 'status', 'lane', 'group', owner_field)
  if not readable or job.status ~= 'running' then
    clear_due(id, step)
    if not readable or job.status ~= 'queued' then release(id) end
  elseif job[owner_field] or not is_still_queued(job, step, overdue[i + 1]) then
    clear_due(id, step)
    redis.call('HDEL', job_key, owner_field)
    if crashed[id] == nil then stalled[#stalled + 1] = id end
    crashed[id] = crashed[id] or job[owner_field] ~= nil
  end
end

local to_plan, gone_groups = {}, {}

-- Returns how many deaths the job has had, or 0 if this one is counted already. A dead worker's
-- leases lapse one by one, all within a lease of the first. The next death cannot show so soon.
local function count_crash(job_key)
  if now - (read(job_key, 'crashed').crashed or 0) < lease then return 0 end
  redis.call('HSET', job_key, 'crashed', now)
  return redis.call('HINCRBY', job_key, 'crashes', 1)
end

local function resume(id)
  local job_key = key_of('job', id)
  local job = read(job_key, 'abort', 'group')
  local crashes = crashed[id] and not job.abort and count_crash(job_key) or 0
  if crashes >= MAX_CRASHES then abort(id, 'worker_crashed') end
  if not groups[job.group or ''] then
    gone_groups[#gone_groups + 1] = job.group
    return_to_lane(id)
  elseif crashes >= SUSPECT_CRASHES and crashes < MAX_CRASHES then
    return_to_lane(id)
  else
    to_plan[#to_plan + 1] = hand_to_planner(id, lease)
  end
end

for _, id in ipairs(redis.call('ZRANGE', key.deadlines, '-inf', fleet_time(), 'BYSCORE', 'LIMIT', 0, DEADLINES_AT_ONCE)) do
  redis.call('ZREM', key.deadlines, id)
  if redis.pcall('HGET', key_of('job', id), 'status') == 'running' then
    abort(id, 'deadline')
    if crashed[id] == nil then stalled[#stalled + 1] = id end
  else
    release(id)
  end
end

for _, id in ipairs(stalled) do
  if redis.call('HEXISTS', key.admitted, id) == 1 then resume(id) end
end
return {to_plan, gone_groups}
