-- include: archive
-- Say that a worker keeps the history, and lease it a duty if no other worker holds that duty.
-- The lease only spares work: two workers that both do a duty do no harm.
--
-- args.duty     the duty's name
-- args.worker   the worker's id
-- args.lease    how long the lease lasts from now
--
-- Returns 1 if the worker holds the duty.
even_when_full()
redis.call('SET', key.archive_kept, now, 'PX', args.archive_kept_for)
for _, name in ipairs({key.archive_ended, key.archive_erasures}) do
  redis.call('PEXPIRE', name, args.archive_kept_for)
end
local holder = key_of('archive', 'turn', args.duty)
if (redis.call('GET', holder) or args.worker) ~= args.worker then return 0 end
redis.call('SET', holder, args.worker, 'PX', args.lease)
return 1
