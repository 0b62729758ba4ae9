--include job
-- Record how a delivery went, and when to try again, if at all.
local id, outcome, delay = ARGV[2], ARGV[3], tonumber(ARGV[4])
even_when_full()
if redis.call('HEXISTS', job_key(id), 'result') == 0 then return end
redis.call('HSET', job_key(id), 'webhook', outcome)
if outcome == 'pending' then redis.call('HINCRBY', job_key(id), 'webhook_tries', -1) end
if delay then
  redis.call('ZADD', P .. 'webhooks', 'XX', now + delay, id)
else
  redis.call('ZREM', P .. 'webhooks', id)
end
