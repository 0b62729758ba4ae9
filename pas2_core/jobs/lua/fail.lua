-- include: ending
-- End a job as `internal_error`, after a fault in a worker or in another script. The fault may be
-- in any part of finish.lua, so here no part that fails stops the others.
--
-- args.id          the job
-- args.result      an inconclusive result
-- args.summary     what the history keeps for good: see ../keeping.py
-- args.retention   how long the job is kept from now
--
-- Returns whether this ended the job.
local job = read(key.job, 'status', 'feed', 'webhook')
if not is_live(job.status) then return 0 end
even_when_full()
if job.feed then pcall(add_to_feed, args.id, args.retention) end
if job.webhook then pcall(add_to_webhooks, args.id) end
pcall(count_ended, args.id, 'failed', 'inconclusive', args.retention)
redis.call('HSET', key.job, 'result', args.result, 'error', 'internal_error')
close(args.id, 'failed', 'inconclusive', args.retention, args.summary)
forget_work(key.job)
return 1
