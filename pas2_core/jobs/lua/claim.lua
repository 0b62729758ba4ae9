--include job
-- Take a step under a lease. Returns "claimed" and the record, or why there is nothing to do.
local version, id, step, owner, lease = unpack(ARGV, 2, 6)
local key = job_key(id)
local job = redis.call('HMGET', key, 'status', 'version', 'abort', 'lacking', 'owner:' .. step, 'events')
if not job[1] then return {'deleted'} end
if tonumber(job[2]) > tonumber(version) then return {'left for a newer worker'} end
if job[1] == 'cancelled' then return {'cancelled'} end
if not is_live(job[1]) or (job[5] and job[5] ~= owner) then return {'duplicate'} end
if not is_admitted(id) then return {'deferred'} end

local slot = string.match(step, '%d+')
if step == 'judge' then
  if not job[3] and job[4] ~= ',' then return {'early'} end
elseif job[3] then
  return {'aborted'}
elseif slot and not string.find(job[4] or '', ',' .. slot .. ',', 1, true) then
  return {'duplicate'}
elseif not slot and job[4] then
  return {'duplicate'}
end

even_when_full()
redis.call('HSET', key, 'owner:' .. step, owner)
redis.call('ZADD', P .. 'steps:' .. job[2], now + lease, id .. ':' .. step)
local stage = not slot and not job[3] and (step == 'judge' and 'judging' or 'generating_paraphrases')
if stage and not string.find(job[6], stage, 1, true) then emit(id, event(stage)) end

local wanted = {'lane', 'request', 'models', 'plan', 'plan_id', 'setbacks', 'created', 'admitted', 'abort'}
if step == 'judge' then
  for i = 0, (tonumber(redis.call('HGET', key, 'total')) or 0) - 1 do
    wanted[#wanted + 1] = 'answer:' .. i
  end
end
local record = redis.call('HMGET', key, unpack(wanted))
return {'claimed', now, unpack(record)}
