--include job
-- Renew a worker's leases. Each is a job, a step, an owner and whether it waits for quota.
-- Returns the owners whose work is no longer wanted.
local lease, deadline = ARGV[2], ARGV[3]
even_when_full()
local unwanted = {}
for i = 4, #ARGV, 4 do
  local id, step, owner, throttled = unpack(ARGV, i, i + 3)
  local job = redis.call('HMGET', job_key(id), 'status', 'version', 'owner:' .. step, 'abort')
  if job[1] ~= 'running' or job[3] ~= owner or (job[4] and step ~= 'judge') then
    unwanted[#unwanted + 1] = owner
  else
    redis.call('ZADD', P .. 'steps:' .. job[2], now + lease, id .. ':' .. step)
    if throttled == '1' then
      redis.call('ZADD', P .. 'deadlines:' .. job[2], 'XX', fleet_time() + deadline, id)
    end
  end
end
return unwanted
