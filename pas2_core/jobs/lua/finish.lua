-- include: due, ending, sizes
-- Save the result, and end the job.
--
-- args.id, args.step   the job, and the step that ends it
-- args.created        the record's `created` when the lease was taken. A retry changes it
-- args.status, args.verdict, args.error, args.result   the record's new fields
-- args.summary        what the history keeps for good: see ../keeping.py
-- args.retention      how long the job is kept from now
--
-- Returns whether this ended the job, and whether other jobs are waiting.
local job = read(key.job, 'status', 'created', 'feed', 'webhook', 'queue', 'wordings', 'supplied')
if job.status ~= 'running' or tonumber(job.created) ~= tonumber(args.created) then return {0, 0} end
even_when_full()
if job.feed then add_to_feed(args.id, args.retention) end
if job.webhook then add_to_webhooks(args.id) end
count_ended(args.id, args.status, args.verdict, args.retention)
redis.call('HSET', key.job, 'result', args.result, 'error', args.error)
close(args.id, args.status, args.verdict, args.retention, args.summary)
forget_work(key.job)
clear_due(args.id, args.step)
if args.status == 'failed' then
  redis.call('LPUSH', key.causes, table.concat({args.id, args.error, now}, ' '))
  redis.call('LTRIM', key.causes, 0, args.recent_jobs - 1)
  redis.call('PEXPIRE', key.causes, args.retention)
else
  note_size(job.queue, job.wordings, math.max(#args.result - (job.supplied or 0), 0), args.retention)
end
return {1, redis.call('EXISTS', key.queues)}
