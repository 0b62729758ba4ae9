--include job intake
-- Add jobs to a batch, from index `start` on. Those that it already has are skipped.
local version, lane, id, start = unpack(ARGV, 2, 5)
local batch = P .. 'batch:' .. id
local known = redis.call('HMGET', batch, 'total', 'key')
if not known[1] then return {'gone', ''} end
local skipped = known[1] - start
local count = (#ARGV - 5) / JOB_ARGUMENTS
if skipped >= count then return {'accepted', id} end
if memory_used() > 0.8 then return {'memory', ''} end
for i = skipped, count - 1 do create(6 + i * JOB_ARGUMENTS, version, lane, i, 'batch', id) end
redis.call('HINCRBY', batch, 'total', count - skipped)
redis.call('HINCRBY', batch, 'pending', count - skipped)
redis.call('PERSIST', batch)
redis.call('PERSIST', batch .. ':ended')
if known[2] then redis.call('PERSIST', P .. 'key:' .. known[2]) end
return {'accepted', id}
