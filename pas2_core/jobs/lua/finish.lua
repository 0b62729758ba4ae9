--include job
-- Save the result and end the job. Returns whether it did, and whether other jobs are waiting.
local id, status, verdict, code, result, retention = unpack(ARGV, 2, 7)
local key = job_key(id)
local job = redis.call('HMGET', key, 'status', 'version', 'feed', 'webhook')
if job[1] ~= 'running' then return {0, 0} end
even_when_full()
forget_work(id)
redis.call('HSET', key, 'result', result, 'error', code)
redis.call('ZREM', P .. 'steps:' .. job[2], id .. ':judge')
close(id, status, verdict, retention)
if job[3] then
  redis.call('XADD', P .. 'feed', 'MINID', '~', math.max(0, now - retention), '*', 'job', id)
  redis.call('PEXPIRE', P .. 'feed', retention)
  redis.call('PUBLISH', P .. 'feed', '')
end
if job[4] then
  redis.call('ZADD', P .. 'webhooks', now, id)
  redis.call('PUBLISH', P .. 'webhooks', '')
end
return {1, redis.call('EXISTS', P .. 'queues')}
