-- include: ending, traces
-- Cancel the jobs that are live, and erase them all if asked.
--
-- args.erase       "1" to erase
-- args.retention   how long a cancelled job is kept from now
-- args.project     the caller's project, or nothing if it may see them all
-- rest             the jobs' ids
--
-- Returns the status that each job had, or nothing for one that does not exist or is another project's.
even_when_full()

local function has_waiting_spans(id)
  local project = redis.call('HGET', key_of('trace', id), 'project')
  return project and (args.project == '' or args.project == project)
end

local function stop(id)
  local job_key = key_of('job', id)
  local job = read(job_key, 'status', 'key', 'project', 'trace')
  if job.status and args.project ~= '' and args.project ~= (job.project or 'default') then return '' end
  if is_live(job.status) then
    count_ended(id, 'cancelled', 'cancelled', args.retention)
    close(id, 'cancelled', 'cancelled', args.retention)
  end
  if args.erase == '1' then archive_erased(id, args.project) end
  if args.erase == '1' and (job.trace or has_waiting_spans(id)) then drop_trace(id, args.retention) end
  if args.erase == '1' and job.status then
    redis.call('DEL', job_key)
    redis.call('ZREM', key.webhooks, id)
    if job.key then redis.call('DEL', key_of('key', job.key)) end
  end
  return job.status or ''
end

if args.erase == '1' then
  redis.call('INCRBY', key.erased, 1)
  redis.call('PEXPIRE', key.erased, args.retention)
end
local statuses = {}
for i, id in ipairs(rest) do statuses[i] = stop(id) end
return statuses
