--include job
-- Take deliveries that are due. Each comes due again after `lease`, should its worker die.
local limit, lease = ARGV[2], ARGV[3]
even_when_full()
local taken = {}
for _, id in ipairs(redis.call('ZRANGE', P .. 'webhooks', 0, now, 'BYSCORE', 'LIMIT', 0, limit)) do
  local job = redis.call('HMGET', job_key(id), 'request', 'result', 'ended')
  if job[2] then
    redis.call('ZADD', P .. 'webhooks', now + lease, id)
    taken[#taken + 1] = {id, redis.call('HINCRBY', job_key(id), 'webhook_tries', 1), unpack(job)}
  else
    redis.call('ZREM', P .. 'webhooks', id)
  end
end
return taken
