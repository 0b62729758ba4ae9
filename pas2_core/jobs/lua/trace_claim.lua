-- Take up to args.most traces that are due, and make them due again in args.lease.
even_when_full()
local ids = redis.call('ZRANGE', key.traces, '-inf', now, 'BYSCORE', 'LIMIT', 0, args.most)
for _, id in ipairs(ids) do redis.call('ZADD', key.traces, now + args.lease, id) end
return ids
