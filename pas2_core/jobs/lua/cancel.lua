--include job
-- Cancel the jobs that are live, and erase them all if asked. Returns each one's earlier status.
even_when_full()
local erase, retention = ARGV[2] == '1', ARGV[3]
local statuses = {}
for i = 4, #ARGV do
  local id = ARGV[i]
  local job = redis.call('HMGET', job_key(id), 'status', 'key')
  statuses[i - 3] = job[1] or ''
  if is_live(job[1]) then close(id, 'cancelled', 'cancelled', retention) end
  if erase and job[1] then
    redis.call('DEL', job_key(id))
    redis.call('ZREM', P .. 'webhooks', id)
    if job[2] then redis.call('DEL', P .. 'key:' .. job[2]) end
  end
end
return statuses
