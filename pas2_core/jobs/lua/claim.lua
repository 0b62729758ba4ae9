-- include: due, events
-- Take a step under a lease. Only a step that is due can be taken, so a message that comes twice
-- or too early finds nothing to do.
--
-- args.id, args.step   the job and its step
-- args.owner          a name for this one attempt
-- args.lease          how long it holds without a renewal
-- args.stage          the progress event that the step begins with, or nothing
-- args.format         the newest format that the worker knows
--
-- Returns "claimed", the time and the record, or else why there is nothing to do.
local owner_field = 'owner:' .. args.step
local job = read(key.job, 'status', 'version', 'abort', 'events', 'held_back', owner_field)
if not job.status then return {'deleted'} end
if tonumber(job.version) > tonumber(args.format) then return {'left for a newer worker'} end
if job.status == 'cancelled' then return {'cancelled'} end
if job.status == 'succeeded' or job.status == 'failed' then return {'duplicate'} end
if (job[owner_field] or args.owner) ~= args.owner then return {'duplicate'} end
if redis.call('HEXISTS', key.admitted, args.id) == 0 then return {'deferred'} end
if not redis.call('ZSCORE', key.steps, args.id .. ':' .. args.step) then return {'not due'} end

even_when_full()
redis.call('HSET', key.job, owner_field, args.owner)
set_due(args.id, args.step, args.lease)
if args.stage ~= '' and not job.abort and job.held_back ~= '1' then
  emit(key.job, job.events, event_once(job.events, args.stage))
end
return {'claimed', now, redis.call('HGETALL', key.job)}
