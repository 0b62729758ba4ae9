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
-- How long the `archive:` keys outlive the last worker that keeps the history.
local ARCHIVE_KEYS_LAST = 30 * DAY
-- While no worker keeps the history, ended jobs are still queued for their retention, and at least
-- this long.
local SHORTEST_ABSENCE = 3600 * 1000
local SUMMARY_FIELDS = {'verdict', 'hallucination_detected', 'hallucination_score',
  'confidence_score', 'methods', 'judge', 'judge_version', 'screened', 'usage', 'timings', 'created_at',
  'finished_at'}

local function decoded(json)
  local ok, value = pcall(cjson.decode, json or '{}')
  return ok and type(value) == 'table' and value or {}
end

local function is_for_history(job) return (job.archive or job.feed) == '1' end

-- The model whose answer was checked. A supplied answer that names none is taken for the
-- target's, if the target gave the other answers.
local function checked_model(job, request, result)
  local target = decoded(job.models).target or request.target_model
  if not request.response then return target end
  local other = result.answers and result.answers[2]
  return request.response_model or (other and not request.paraphrased_responses and target) or nil
end

-- The fields that the history keeps for good. They stand in for a record that expires unread.
local function summary_of(job, result)
  local request = decoded(job.request)
  local summary = {tags = request.tags, model = checked_model(job, request, result)}
  for _, name in ipairs(SUMMARY_FIELDS) do summary[name] = result[name] end
  -- cjson would write an empty list as an object.
  if summary.methods and #summary.methods == 0 then summary.methods = nil end
  if type(result.error) == 'table' then summary.error = {code = result.error.code, message = ''} end
  return cjson.encode(summary)
end

local function cost_of(paid)
  local cost = type(paid.usage) == 'table' and paid.usage.cost
  return type(cost) == 'number' and cost or 0
end

-- A cancelled job has no result, only what its steps have saved.
local function cost_so_far(job_key)
  local cost = 0
  for field, value in pairs(read_all(job_key)) do
    if field == 'plan' or string.match(field, '^answer:') or string.match(field, '^unused:') then
      cost = cost + cost_of(decoded(value))
    end
  end
  return cost
end

local function count_spending(project, ended, cost)
  if cost <= 0 then return end
  local spent = key_of('archive', 'spent', math.floor(ended / DAY))
  redis.call('HINCRBYFLOAT', spent, project, cost)
  redis.call('PEXPIRE', spent, 2 * DAY)
end

-- Count an ended job's cost, and queue it for the history. `retention` is its record's time left.
local function archive_ended(id, retention)
  local kept = redis.call('GET', key.archive_kept)
  if not kept or now - kept > math.max(tonumber(retention), SHORTEST_ABSENCE) then return end
  local job_key = key_of('job', id)
  local job = read(job_key, 'project', 'archive', 'feed', 'batch', 'status', 'ended', 'models',
    'request', 'result')
  local project, result, entry = job.project or 'default', decoded(job.result), ''
  count_spending(project, job.ended, job.result and cost_of(result) or cost_so_far(job_key))
  if is_for_history(job) then
    entry = redis.call('XADD', key.archive_ended, '*', 'job', id, 'project', project,
      'batch', job.batch or '', 'status', job.status, 'ended', job.ended,
      'bytes', #(job.request or '') + #(job.result or ''), 'summary', summary_of(job, result))
    redis.call('PEXPIRE', key.archive_ended, ARCHIVE_KEYS_LAST)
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
  redis.call('PEXPIRE', key.archive_erasures, ARCHIVE_KEYS_LAST)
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
