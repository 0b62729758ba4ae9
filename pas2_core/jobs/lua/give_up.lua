--include job
-- Let go of a step. With a `code` the job is to fail. Without one it goes back to the head of its
-- lane with all that it has, and holds no thread, quota or deadline until it is admitted again.
local id, step, owner, code, setback, wait = unpack(ARGV, 2, 7)
local key = job_key(id)
local job = redis.call('HMGET', key, 'status', 'version', 'queue', 'place', 'owner:' .. step)
if job[1] ~= 'running' or job[5] ~= owner then return nil end
even_when_full()
redis.call('HDEL', key, 'owner:' .. step)
redis.call('ZREM', P .. 'steps:' .. job[2], id .. ':' .. step)
if code ~= '' then return abort(id, code, wait) end
if setback == '1' then redis.call('HINCRBY', key, 'setbacks', 1) end
if release(id, job[2]) then join_queue(id, job[3], job[4]) end
return nil
