-- include: archive, events, release, reserved
-- Helpers that end a job, and tell its batch, the feed, webhooks and the history.

local function is_live(status) return status == 'queued' or status == 'running' end

-- Remove the fields that only a running job needs. The result has a copy of them.
local function forget_work(job_key)
  local fields = {'plan', 'plan_id', 'lacking', 'follow', 'total', 'answered', 'held_back', 'group'}
  for _, field in ipairs(redis.call('HKEYS', job_key)) do
    if string.find(field, ':', 1, true) then fields[#fields + 1] = field end
  end
  redis.call('HDEL', job_key, unpack(fields))
end

local function add_to_feed(id, retention)
  redis.call('XADD', key.feed, 'MINID', '~', math.max(0, now - retention), '*', 'job', id)
  redis.call('PEXPIRE', key.feed, retention)
  notify(key.feed, '')
end

local function add_to_webhooks(id)
  redis.call('ZADD', key.webhooks, now, id)
  notify(key.webhooks, '')
end

local function count_ended(id, status, outcome, retention)
  redis.call('HINCRBY', key.totals, 'jobs|' .. outcome, 1)
  redis.call('PEXPIRE', key.totals, retention)
  local recent = status == 'failed' and key.failed or key.ended
  redis.call('LPUSH', recent, id)
  redis.call('LTRIM', recent, 0, args.recent_jobs - 1)
  redis.call('PEXPIRE', recent, retention)
end

local function tell_batch(id, batch_id, outcome, retention)
  local batch_key, ended_key = key_of('batch', batch_id), key_of('batch', batch_id, 'ended')
  local batch = read(batch_key, 'total', 'key')
  if not batch.total then return end
  redis.call('RPUSH', ended_key, id)
  redis.call('HINCRBY', batch_key, outcome, 1)
  if redis.call('HINCRBY', batch_key, 'pending', -1) == 0 then
    redis.call('PEXPIRE', batch_key, retention)
    redis.call('PEXPIRE', ended_key, retention)
    if batch.key then redis.call('PEXPIRE', key_of('key', batch.key), retention) end
  end
  notify(batch_key, 'progress')
end

-- End a live job. `outcome` is its verdict, or "cancelled". Its retention starts here.
-- Redis does not undo a script that fails, so the status changes last: until then, fail.lua can
-- still end the job.
local function close(id, status, outcome, retention, summary)
  local job_key = key_of('job', id)
  local job = read(job_key, 'queue', 'key', 'batch', 'events', 'reserved')
  if not release(id) then leave_queue(id, job.queue) end
  if job.reserved then unreserve(job.reserved) end
  if job.batch then tell_batch(id, job.batch, outcome, retention) end
  if job.key then redis.call('PEXPIRE', key_of('key', job.key), retention) end
  local events = (job.events or '') .. event(status == 'succeeded' and 'complete' or status)
  redis.call('HSET', job_key, 'status', status, 'outcome', outcome, 'ended', now, 'events', events)
  redis.call('PEXPIRE', job_key, retention)
  notify(job_key, 'end')
  archive_ended(id, retention, summary)
end
