-- include: archive
-- Say that a worker keeps the history, and give it the turn at a duty if no other worker has it.
-- A turn only spares work: two workers that both do a duty do no harm.
--
-- args.duty     its name
-- args.worker   the worker's id
-- args.lease    how long the turn lasts from now
--
-- Returns 1 if the worker has the turn.
even_when_full()
redis.call('SET', key.archive_kept, now, 'PX', ARCHIVE_KEYS_LAST)
for _, name in ipairs({key.archive_ended, key.archive_erasures}) do
  redis.call('PEXPIRE', name, ARCHIVE_KEYS_LAST)
end
local turn = key_of('archive', 'turn', args.duty)
if (redis.call('GET', turn) or args.worker) ~= args.worker then return 0 end
redis.call('SET', turn, args.worker, 'PX', args.lease)
return 1
