--include job
-- Save the paraphrases. The first to commit wins. Returns the order for what comes next.
local id, owner, plan, lacking, total, wait = unpack(ARGV, 2, 7)
local key = job_key(id)
local job = redis.call('HMGET', key, 'status', 'version', 'plan_id')
if job[1] ~= 'running' or (job[3] and job[3] ~= owner) then return nil end
even_when_full()
if not job[3] then
  redis.call('HSET', key, 'plan', plan, 'plan_id', owner, 'lacking', lacking, 'total', total)
  redis.call('HDEL', key, 'owner:paraphrase')
  redis.call('ZREM', P .. 'steps:' .. job[2], id .. ':paraphrase')
  local done = lacking == ',' and event('responses_complete') or ''
  emit(id, event('paraphrases_complete') .. event('getting_responses', 0, total) .. done)
end
return is_admitted(id) and drive(id, wait) or nil
