-- include: queues
-- Add args.text to a stream after its first args.before bytes, and wake its job if that sleeps.
-- args.ending is JSON once the stream has ended, and else nothing.
local job = read(key.job, 'status', 'stream:text', 'stream:asleep', 'queue')
if job.status ~= 'queued' and job.status ~= 'running' then return end
redis.call('HSET', key.job, 'stream:text', string.sub(job['stream:text'], 1, args.before) .. args.text)
if args.ending ~= '' then redis.call('HSET', key.job, 'stream:end', args.ending) end
if job['stream:asleep'] then
  redis.call('HDEL', key.job, 'stream:asleep')
  redis.call('PERSIST', key.job)
  join_queue(args.id, job.queue, now_in_microseconds)
end
