--include job
-- Find jobs whose worker died, whose message was lost, or whose time is up. Returns their orders.
local version, lease, retention = ARGV[2], tonumber(ARGV[3]), ARGV[4]
local MAX_CRASHES = 4
local fleet = as_table(redis.call('HGETALL', P .. 'clock'))
local gap = now - (tonumber(fleet.seen) or now - 1000)
if gap >= 0 and gap < 400 then return {} end
even_when_full()
redis.call('HSET', P .. 'clock', 'seen', now)
redis.call('PEXPIRE', P .. 'clock', retention)
if gap > 3000 then
  -- Redis or the whole fleet was away. Workers that lived need a moment to renew their leases.
  redis.call('HINCRBY', P .. 'clock', 'downtime', gap - 3000)
  redis.call('HSET', P .. 'clock', 'grace', now + math.min(lease, 5000))
  return {}
end
if now < (tonumber(fleet.grace) or 0) then return {} end

-- Messages leave a queue in order, so one that is younger than the oldest there has not been lost.
local oldest = cjson.decode(ARGV[5])
local function still_queued(lane, step, due)
  local age = lane and oldest[lane .. '|' .. string.match(step, '^%a+')]
  return age and now - due + lease <= age + 1000
end

local stalled, crashed, orders = {}, {}, {}
local overdue = redis.call('ZRANGE', P .. 'steps:' .. version, 0, now, 'BYSCORE', 'WITHSCORES')
for i = 1, #overdue, 2 do
  local id, step = string.match(overdue[i], '^(%x+):(.*)$')
  local job = redis.call('HMGET', job_key(id), 'lane', 'owner:' .. step)
  if job[2] or not still_queued(job[1], step, overdue[i + 1]) then
    redis.call('ZREM', P .. 'steps:' .. version, overdue[i])
    redis.call('HDEL', job_key(id), 'owner:' .. step)
    if crashed[id] == nil then stalled[#stalled + 1] = id end
    crashed[id] = crashed[id] or job[2]
  end
end

for _, id in ipairs(stalled) do
  local key = job_key(id)
  local job = redis.call('HMGET', key, 'status', 'queue', 'place', 'abort')
  if job[1] ~= 'running' then
    release(id, version)
  elseif is_admitted(id) then
    redis.call('HINCRBY', key, 'redrives', 1)
    local crashes = crashed[id] and not job[4] and redis.call('HINCRBY', key, 'crashes', 1) or 0
    if crashes >= MAX_CRASHES then
      orders[#orders + 1] = abort(id, 'worker_crashed', lease)
    elseif crashes >= 2 then
      local queue = string.gsub(job[2], '^(%d+|%a+)|%a*|', '%1|suspect|')
      redis.call('HSET', key, 'queue', queue)
      release(id, version)
      join_queue(id, queue, job[3])
    else
      orders[#orders + 1] = drive(id, lease)
    end
  end
end

for _, id in ipairs(redis.call('ZRANGE', P .. 'deadlines:' .. version, '-inf', fleet_time(), 'BYSCORE', 'LIMIT', 0, 500)) do
  redis.call('ZREM', P .. 'deadlines:' .. version, id)
  if redis.call('HGET', job_key(id), 'status') == 'running' then
    orders[#orders + 1] = abort(id, 'deadline', lease)
  else
    release(id, version)
  end
end
return orders
