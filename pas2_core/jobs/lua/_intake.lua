-- include: events, queues, reserved, room
-- Helpers that accept new jobs. `rejection` reads these arguments, which ../submitting.py builds:
--
-- args.lane, args.max_backlog          the jobs' lane, and how many jobs may wait there
-- args.project, args.project_backlog   their project, and how many of its jobs may wait, or nothing
-- args.budget_spent                    "1" if the project has spent its daily budget
-- args.demand                          the memory that they will take: see _room.lua

-- The reply that says why `count` more jobs cannot be accepted, if they cannot.
local function rejection(count)
  if args.budget_spent == '1' then return {'budget'} end
  local in_lane, in_project = count, count
  for _, name in ipairs(redis.call('SMEMBERS', key.queues)) do
    local queue, waiting = parse_queue(name), redis.call('ZCARD', key_of('queue', name))
    if queue.lane == args.lane then in_lane = in_lane + waiting end
    if (queue.project or 'default') == args.project then in_project = in_project + waiting end
  end
  if in_lane > tonumber(args.max_backlog) then return {'backlog'} end
  if in_project > (tonumber(args.project_backlog) or math.huge) then return {'project_backlog'} end
  return lack_of_room(args.lane, args.demand)
end

-- The reply for an idempotency key that already stands for a job or a batch (`kind`), if it does.
local function known_reply(key_hash, digest, kind)
  if key_hash == '' then return nil end
  local id, known_digest = string.match(redis.call('GET', key_of('key', key_hash)) or '', '(%x+):(%x+)')
  if id and redis.call('EXISTS', key_of(kind, id)) == 1 then
    return {known_digest == digest and 'accepted' or 'conflict', id}
  end
end

-- Write a record and join its queue, after `rejection` has found room for it.
-- `job` is JSON with its `id`, and the `fields` that the
-- producer gives: see `new_job` in ../submitting.py. Jobs of one script keep their `order`.
local function create(job, request, order)
  job = cjson.decode(job)
  local place = now_in_microseconds + order
  job.fields.reserved = expected_bytes[job.fields.queue]
  if job.fields.reserved then reserve(job.fields.reserved) end
  local words = {'status', 'queued', 'request', request, 'place', place, 'created', now,
    'events', event('starting')}
  for field, value in pairs(job.fields) do
    words[#words + 1], words[#words + 2] = field, value
  end
  redis.call('HSET', key_of('job', job.id), unpack(words))
  join_queue(job.id, job.fields.queue, place)
end
