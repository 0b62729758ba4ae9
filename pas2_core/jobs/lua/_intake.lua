-- Put before the scripts that accept new jobs.

-- Why `count` more jobs do not fit, if they do not. The last fifth of Redis's memory is kept for
-- the answers and results of the jobs that it has already accepted.
local function refusal(lane, count, limit)
  if memory_used() > 0.8 then return 'memory' end
  for _, queue in ipairs(redis.call('SMEMBERS', P .. 'queues')) do
    if string.match(queue, '^%d+|(%a+)|') == lane then
      count = count + redis.call('ZCARD', P .. 'queue:' .. queue)
    end
  end
  return count > tonumber(limit) and 'backlog'
end

-- A job is JOB_ARGUMENTS arguments, from ARGV[at] on: see `job_arguments` in store.py.
local JOB_ARGUMENTS = 7
local function create(at, version, lane, order, ...)
  local id, request, route, asks, wordings, feed, hook = unpack(ARGV, at, at + JOB_ARGUMENTS - 1)
  local queue = version .. '|' .. lane .. '||' .. route
  local place = clock[1] * 1000000 + clock[2] + order
  redis.call('HSET', job_key(id), 'version', version, 'lane', lane, 'status', 'queued',
    'request', request, 'queue', queue, 'place', place, 'created', now, 'asks', asks,
    'wordings', wordings, 'events', event('starting'), ...)
  if feed == '1' then redis.call('HSET', job_key(id), 'feed', 1) end
  if hook == '1' then redis.call('HSET', job_key(id), 'webhook', 'pending') end
  join_queue(id, queue, place)
end
