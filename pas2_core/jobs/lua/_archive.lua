-- Queues ended jobs and deletes for the history: see ../archive.py. Nothing is written unless some
-- worker keeps a history, and none of it is users' text but a freed record.
--
-- archive:kept             when a worker that keeps the history was last seen
-- archive:ended            a stream of the ended jobs that are still to be archived
-- archive:erasures         `ID:PROJECT` of the deletes that are still to be applied, by their time
-- archive:freed:ID         the record of a job that was freed before it was archived
-- archive:spent:DAY        each project's dollars in a UTC day, counted from 1970
-- archive:problem          why the database cannot be used
-- archive:turn:DUTY        the worker that does one of the history's duties

local DAY = 86400 * 1000

local function decoded(json)
  local ok, value = pcall(cjson.decode, json or '{}')
  return ok and type(value) == 'table' and value or {}
end

local function is_for_history(job) return (job.archive or job.feed) == '1' end

local function cost_of(json)
  local paid = decoded(json)
  local cost = type(paid.usage) == 'table' and paid.usage.cost
  return type(cost) == 'number' and cost or 0
end

-- A cancelled job has no result, only what its steps have saved.
local function cost_so_far(job_key)
  local cost = 0
  for field, value in pairs(read_all(job_key)) do
    if field == 'plan' or string.match(field, '^answer:') or string.match(field, '^unused:') then
      cost = cost + cost_of(value)
    end
  end
  return cost
end

local function count_spending(project, ended, cost)
  if cost <= 0 then return end
  local spent = key_of('archive', 'spent', math.floor(ended / DAY))
  redis.call('HINCRBYFLOAT', spent, project, cost)
  redis.call('PEXPIRE', spent, args.spending_kept_for)
end

-- Count an ended job's cost, and queue it for the history. `retention` is its record's time left.
-- `summary` is from ../keeping.py. With none, the history makes it from the record.
local function archive_ended(id, retention, summary)
  local kept = redis.call('GET', key.archive_kept)
  if not kept or now - kept > math.max(retention, args.shortest_absence) then return end
  local job_key = key_of('job', id)
  local job = read(job_key, 'project', 'archive', 'feed', 'batch', 'status', 'ended', 'request', 'result')
  local project, entry = job.project or 'default', ''
  count_spending(project, job.ended, job.result and cost_of(job.result) or cost_so_far(job_key))
  if is_for_history(job) then
    entry = redis.call('XADD', key.archive_ended, '*', 'job', id, 'project', project,
      'batch', job.batch or '', 'status', job.status, 'ended', job.ended,
      'bytes', #(job.request or '') + #(job.result or ''),
      'summary', summary or cjson.encode({tags = decoded(job.request).tags}))
    redis.call('PEXPIRE', key.archive_ended, args.archive_kept_for)
  end
  -- A retried job ends twice, so the mark says which ending was queued.
  redis.call('HSET', job_key, 'archive_entry', job.ended .. ' ' .. entry)
end

-- Queue a delete for the history. Call it before the record goes. `id` may be a job's or a batch's.
local function archive_erased(id, project)
  if redis.call('EXISTS', key.archive_kept) == 0 then return end
  local job = read(key_of('job', id), 'status', 'archive', 'feed')
  if job.status and not is_for_history(job) then return end
  redis.call('ZADD', key.archive_erasures, now, id .. ':' .. project)
  redis.call('PEXPIRE', key.archive_erasures, args.archive_kept_for)
  local freed = key_of('archive', 'freed', id)
  local owner = read(freed, 'project').project or 'default'
  if project == '' or project == owner then redis.call('DEL', freed) end
end

-- Called before a job's record is dropped to free memory, which is not a delete. A record that the
-- history has yet to read is set aside, and keeps its expiry.
local function archive_freed(id)
  local job_key = key_of('job', id)
  local entry = string.match(redis.call('HGET', job_key, 'archive_entry') or '', ' (.+)')
  if entry and #redis.call('XRANGE', key.archive_ended, entry, entry) > 0 then
    redis.call('RENAME', job_key, key_of('archive', 'freed', id))
  end
end
