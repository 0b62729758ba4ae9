-- Put before every script that changes a job.
local function job_key(id) return P .. 'job:' .. id end
local function is_live(status) return status == 'queued' or status == 'running' end
local function is_admitted(id) return redis.call('HEXISTS', P .. 'admitted', id) == 1 end

-- An event is "stage,time[,completed,total,slot];". The job's channel only says "look again".
local function event(stage, ...)
  return table.concat({stage, now, ...}, ',') .. ';'
end

local function emit(id, events)
  redis.call('HSET', job_key(id), 'events', redis.call('HGET', job_key(id), 'events') .. events)
  redis.call('PUBLISH', job_key(id), 'progress')
end

-- A queue is named "version|lane|suspect|route", so that a held route holds up no other.
local function join_queue(id, queue, place)
  redis.call('ZADD', P .. 'queue:' .. queue, place, id)
  if redis.call('SADD', P .. 'queues', queue) == 1 then
    redis.call('PUBLISH', P .. 'wake', '')
  end
end

local function leave_queue(id, queue)
  local left = redis.call('ZREM', P .. 'queue:' .. queue, id) == 1
  if left and redis.call('EXISTS', P .. 'queue:' .. queue) == 0 then
    redis.call('SREM', P .. 'queues', queue)
  end
end

-- Give back the threads and calls that admission set aside. False if the job held none.
local function release(id, version)
  local held = redis.call('HGET', P .. 'admitted', id)
  if not held then return false end
  for resource, amount in pairs(cjson.decode(held)) do
    if redis.call('HINCRBY', P .. 'load', resource, -amount) <= 0 then
      redis.call('HDEL', P .. 'load', resource)
    end
  end
  redis.call('HDEL', P .. 'admitted', id)
  redis.call('ZREM', P .. 'deadlines:' .. version, id)
  return true
end

-- Deadlines run on a clock that stands still while no worker is up. reap.lua keeps it.
local function fleet_time()
  local fleet = redis.call('HMGET', P .. 'clock', 'seen', 'downtime')
  return math.min(now, (tonumber(fleet[1]) or now) + 3000) - (tonumber(fleet[2]) or 0)
end

-- Work out from the record which steps can run and have no owner, and expect them within `wait`.
-- Returns the order that a worker turns into Celery messages.
local function drive(id, wait)
  local key = job_key(id)
  local job = redis.call('HMGET', key, 'version', 'lane', 'abort', 'lacking')
  local wanted, steps = {}, {}
  if job[3] or job[4] == ',' then
    wanted = {'judge'}
  elseif not job[4] then
    wanted = {'paraphrase'}
  else
    for slot in string.gmatch(job[4], '%d+') do wanted[#wanted + 1] = 'respond-' .. slot end
  end
  for _, step in ipairs(wanted) do
    if redis.call('HEXISTS', key, 'owner:' .. step) == 0 then
      redis.call('ZADD', P .. 'steps:' .. job[1], now + wait, id .. ':' .. step)
      steps[#steps + 1] = step
    end
  end
  return {id, job[2], redis.call('HINCRBY', key, 'round', 1), steps}
end

-- Have the judge task end the job as failed, whoever holds its steps now.
local function abort(id, code, wait)
  redis.call('HSETNX', job_key(id), 'abort', code)
  redis.call('HDEL', job_key(id), 'owner:judge')
  return drive(id, wait)
end

local function forget_work(id)
  for _, field in ipairs(redis.call('HKEYS', job_key(id))) do
    if string.match(field, '^owner:') or string.match(field, '^answer:') then
      redis.call('HDEL', job_key(id), field)
    end
  end
  redis.call('HDEL', job_key(id), 'plan', 'plan_id', 'lacking', 'total')
end

-- End a live job. `outcome` is its verdict, or "cancelled". Its retention starts here.
local function close(id, status, outcome, retention)
  local key = job_key(id)
  local job = redis.call('HMGET', key, 'version', 'queue', 'key', 'batch', 'events')
  if not release(id, job[1]) then leave_queue(id, job[2]) end
  local last = event(status == 'succeeded' and 'complete' or status)
  redis.call('HSET', key, 'status', status, 'outcome', outcome, 'ended', now, 'events', job[5] .. last)
  redis.call('PEXPIRE', key, retention)
  if job[3] then redis.call('PEXPIRE', P .. 'key:' .. job[3], retention) end
  redis.call('HINCRBY', P .. 'totals', 'jobs|' .. outcome, 1)
  redis.call('PEXPIRE', P .. 'totals', retention)
  local log = P .. (status == 'failed' and 'failed' or 'ended')
  redis.call('LPUSH', log, id)
  redis.call('LTRIM', log, 0, 999)
  redis.call('PEXPIRE', log, retention)
  local batch = job[4] and P .. 'batch:' .. job[4]
  if batch and redis.call('EXISTS', batch) == 1 then
    redis.call('RPUSH', batch .. ':ended', id)
    redis.call('HINCRBY', batch, outcome, 1)
    if redis.call('HINCRBY', batch, 'pending', -1) == 0 then
      redis.call('PEXPIRE', batch, retention)
      redis.call('PEXPIRE', batch .. ':ended', retention)
      if redis.call('HEXISTS', batch, 'key') == 1 then
        redis.call('PEXPIRE', P .. 'key:' .. redis.call('HGET', batch, 'key'), retention)
      end
    end
    redis.call('PUBLISH', batch, 'progress')
  end
  redis.call('PUBLISH', key, 'end')
end
