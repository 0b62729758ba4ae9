--include job
-- Start a failed or cancelled job afresh, under its own id. Returns its earlier status.
local id = ARGV[2]
local key = job_key(id)
local job = redis.call('HMGET', key, 'status', 'queue', 'key', 'batch', 'outcome', 'webhook')
if job[1] ~= 'failed' and job[1] ~= 'cancelled' then return job[1] or '' end
local queue = string.gsub(job[2], '^(%d+|%a+)|%a*|', '%1||')
local place = clock[1] * 1000000 + clock[2]
redis.call('HSET', key, 'status', 'queued', 'queue', queue, 'place', place, 'created', now,
  'events', event('starting'))
forget_work(id)
redis.call('HDEL', key, 'result', 'outcome', 'error', 'ended', 'admitted', 'abort', 'crashes',
  'setbacks', 'redrives', 'webhook_tries')
if job[6] then redis.call('HSET', key, 'webhook', 'pending') end
redis.call('ZREM', P .. 'webhooks', id)
redis.call('LREM', P .. (job[1] == 'failed' and 'failed' or 'ended'), 1, id)
redis.call('PERSIST', key)
if job[3] then redis.call('PERSIST', P .. 'key:' .. job[3]) end
local batch = job[4] and P .. 'batch:' .. job[4]
if batch and redis.call('EXISTS', batch) == 1 then
  redis.call('HINCRBY', batch, job[5], -1)
  redis.call('HINCRBY', batch, 'pending', 1)
  redis.call('PERSIST', batch)
  redis.call('PERSIST', batch .. ':ended')
end
join_queue(id, queue, place)
return job[1]
