-- include: due, release, reserved
-- Save how far a stream is judged, and tell its client.
--
-- args.id, args.step, args.owner         the lease
-- args.progress                          the worker's own state, as JSON
-- args.seen, args.settled, args.shown    what the client reads: see ../streams.py
-- args.bytes     the size of the text that the worker had
-- args.request   for a stream that is over, its request with the whole answer. Any other job lets
--                go of its step, and sleeps for up to args.idle unless more text has come
local owner_field = 'owner:' .. args.step
local job = read(key.job, 'status', 'stream:text', 'stream:end', 'reserved', owner_field)
if job.status ~= 'running' or job[owner_field] ~= args.owner then return end
even_when_full()
redis.call('HSET', key.job, 'seen', args.seen, 'settled', args.settled, 'shown', args.shown)
if args.request ~= '' then return redis.call('HSET', key.job, 'request', args.request) end

redis.call('HSET', key.job, 'stream:progress', args.progress)
redis.call('HDEL', key.job, owner_field, 'reserved')
if job.reserved then unreserve(job.reserved) end
clear_due(args.id, args.step)
if job['stream:end'] or #job['stream:text'] > tonumber(args.bytes) then
  return_to_lane(args.id)
else
  release(args.id)
  redis.call('HSET', key.job, 'stream:asleep', 1)
  redis.call('PEXPIRE', key.job, args.idle)
end
notify(key.job, 'progress')
