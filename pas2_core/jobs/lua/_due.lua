-- Steps' due times. Every ordered or claimed step has one, and the reaper resumes a job that misses
-- it.
local function set_due(id, step, within) redis.call('ZADD', key.steps, now + within, id .. ':' .. step) end
local function clear_due(id, step) redis.call('ZREM', key.steps, id .. ':' .. step) end

-- Stands in for a step while a worker asks the planner what comes next, in case that worker dies.
local PLANNING = 'planning'

-- Returns the job for the worker to plan: see `Steps.resume`.
local function hand_to_planner(id, within)
  set_due(id, PLANNING, within)
  return {id, redis.call('HGETALL', key_of('job', id))}
end

-- Free every step of the job, whoever holds it.
local function revoke_leases(job_key)
  for _, field in ipairs(redis.call('HKEYS', job_key)) do
    if string.match(field, '^owner:') then redis.call('HDEL', job_key, field) end
  end
end

-- Mark the job as failed. The planner then orders the step that ends it.
local function abort(id, code)
  redis.call('HSETNX', key_of('job', id), 'abort', code)
  revoke_leases(key_of('job', id))
end
