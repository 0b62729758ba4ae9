--include job
-- Save one answer, if its slot still lacks one and the wordings are those that it answered.
local id, slot, plan_id, answer, wait = unpack(ARGV, 2, 6)
local key = job_key(id)
local job = redis.call('HMGET', key, 'status', 'version', 'plan_id', 'lacking', 'total', 'redrives')
if job[1] ~= 'running' or job[3] ~= plan_id then return 0 end
local lacking, found = string.gsub(job[4], ',' .. slot .. ',', ',')
if found == 0 then return 0 end
even_when_full()
redis.call('HSET', key, 'answer:' .. slot, answer, 'lacking', lacking)
redis.call('HDEL', key, 'owner:respond-' .. slot)
redis.call('ZREM', P .. 'steps:' .. job[2], id .. ':respond-' .. slot)
local _, left = string.gsub(lacking, '%d+', '')
local events = event('responses_progress', job[5] - left, job[5], slot)
if left == 0 then
  events = events .. event('responses_complete')
  -- The chord sends the judge, unless one of its tasks was lost: then the reaper must, soon.
  redis.call('ZADD', P .. 'steps:' .. job[2], now + (job[6] and 500 or wait), id .. ':judge')
end
emit(id, events)
return 1
