-- include: ending, intake
-- Start a failed or cancelled job afresh, under its own id.
--
-- args.id   the job. The other arguments are those of `rejection`, in _intake.lua
--
-- Returns "was" and the job's former status (empty if it does not exist), or why it was rejected.
local job = read(key.job, 'status', 'version', 'queue', 'key', 'batch', 'outcome', 'webhook', 'reserved')
if job.status ~= 'failed' and job.status ~= 'cancelled' then return {'was', job.status or ''} end
local rejected = rejection(1)
if rejected then return rejected end
local last_queue = parse_queue(job.queue)
last_queue.format = job.version  -- Admission may have raised the job's format.
local queue = queue_name(last_queue)
redis.call('HSET', key.job, 'status', 'queued', 'queue', queue, 'place', now_in_microseconds,
  'created', now, 'events', event('starting'))
forget_work(key.job)
redis.call('HDEL', key.job, 'result', 'outcome', 'error', 'ended', 'admitted', 'abort', 'crashes',
  'crashed', 'setbacks', 'webhook_tries', 'models', 'methods', 'answerers')
local reserved = expected_bytes[job.queue] or job.reserved
if reserved then
  redis.call('HSET', key.job, 'reserved', reserved)
  reserve(reserved)
end
if job.webhook then redis.call('HSET', key.job, 'webhook', 'pending') end
redis.call('ZREM', key.webhooks, args.id)
redis.call('LREM', job.status == 'failed' and key.failed or key.ended, 1, args.id)
redis.call('PERSIST', key.job)
if job.key then redis.call('PERSIST', key_of('key', job.key)) end
local batch_key = job.batch and key_of('batch', job.batch)
if batch_key and redis.call('EXISTS', batch_key) == 1 then
  redis.call('HINCRBY', batch_key, job.outcome, -1)
  redis.call('HINCRBY', batch_key, 'pending', 1)
  redis.call('PERSIST', batch_key)
  redis.call('PERSIST', key_of('batch', job.batch, 'ended'))
  local batch = read(batch_key, 'key')
  if batch.key then redis.call('PERSIST', key_of('key', batch.key)) end
end
join_queue(args.id, queue, now_in_microseconds)
return {'was', job.status}
