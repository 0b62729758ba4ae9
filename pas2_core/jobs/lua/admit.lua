-- include: deadlines, due, release
-- Admit the oldest waiting jobs that threads and quota can serve, from each project in rotation.
--
-- args.format     the newest format that the worker knows. Jobs are raised to it
-- args.group      the worker's group, which will run the jobs' steps
-- args.limit      the most jobs to take from the interactive lane
-- args.bulk_limit the most to take from the bulk lane
-- args.capacity   JSON: how much there is of each resource. One that is not named has no limit
-- args.shapes     JSON: for each shape of job, its `Requirements`: see ../requirements.py
-- args.lease      how soon the worker must order a job's steps
-- args.deadline   how long a job may run
--
-- Returns the jobs for the planner, and the shapes that the worker has yet to describe.

-- Jobs that died with two workers run this many at a time, and after a third crash one at a time,
-- until the one at fault is found.
local SUSPECTS_AT_ONCE = 8
-- Shares of a resource. Interactive jobs may take theirs whatever bulk holds. Bulk gets what they
-- leave of its most, and never less than its least. Either lane can always run one job.
local INTERACTIVE_SHARE, BULK_MOST, BULK_LEAST = 0.85, 0.75, 0.1
local ROTATION_KEPT = 3600 * 1000

local names = redis.call('SMEMBERS', key.queues)
if #names == 0 then return {{}, {}} end
even_when_full()
local capacity, shapes = cjson.decode(args.capacity), cjson.decode(args.shapes)
local load, pauses, last_served = read_all(key.load), read_all(key.pauses), read_all(key.turns)
local admitted, unknown_shapes = {}, {}

local function fits(lane, resource, amount)
  local interactive = tonumber(load[resource .. '|interactive']) or 0
  local bulk = tonumber(load[resource .. '|bulk']) or 0
  if resource == '*suspects' then return interactive + bulk + amount <= SUSPECTS_AT_ONCE end
  local room = capacity[resource]
  if not room then return true end
  if lane == 'interactive' then
    return interactive == 0 or interactive + amount <= INTERACTIVE_SHARE * room
  end
  return bulk == 0 or bulk + amount <= BULK_LEAST * room or interactive + bulk + amount <= BULK_MOST * room
end

local function is_held(queue, requires)
  if requires.left_to_others or (requires.last_resort and fleet_is_returning()) then return true end
  for _, model in ipairs(queue.lane == 'bulk' and requires.uses or {}) do
    if pauses['model:' .. model] then return true end
  end
end

-- Sets `queue.head` to its first job, if this worker may take that job now.
local function look_at_head(queue)
  queue.head = nil
  local id, place = unpack(redis.call('ZRANGE', key_of('queue', queue.name), 0, 0, 'WITHSCORES'))
  if not id then return redis.call('SREM', key.queues, queue.name) end
  local readable, job = pcall(read, key_of('job', id), 'status', 'asks', 'wordings', 'models', 'methods', 'crashes')
  if not (readable and job.status) then  -- The record was evicted or overwritten.
    redis.call('ZREM', key_of('queue', queue.name), id)
    return look_at_head(queue)
  end
  local shape = table.concat({queue.route, job.asks or '', job.wordings or '', job.models or '', job.methods or ''}, '\n')
  local requires = shapes[shape]
  if not requires then
    unknown_shapes[#unknown_shapes + 1] = shape
  elseif not is_held(queue, requires) then
    local needs, crashes = {}, tonumber(job.crashes) or 0
    for resource, amount in pairs(requires.needs) do needs[resource] = amount end
    if crashes >= SUSPECT_CRASHES then
      needs['*suspects'] = crashes > SUSPECT_CRASHES and SUSPECTS_AT_ONCE or 1
    end
    queue.head = {id = id, place = tonumber(place), requires = requires, needs = needs}
  end
end

-- Answers of other models cannot be compared with those to come, but they were paid for.
local function set_answers_aside(job_key)
  for field, value in pairs(read_all(job_key)) do
    if string.match(field, '^answer:') then
      redis.call('HSET', job_key, 'unused:' .. now .. '-' .. field, value)
      redis.call('HDEL', job_key, field)
    end
  end
  redis.call('HSET', job_key, 'plan_id', now)  -- So an answer in flight is rejected too.
  revoke_leases(job_key)
end

local function admit(queue)
  local id, requires, held = queue.head.id, queue.head.requires, {}
  local job_key = key_of('job', id)
  redis.call('ZREM', key_of('queue', queue.name), id)
  for resource, amount in pairs(queue.head.needs) do
    local name = resource .. '|' .. queue.lane
    held[name], load[name] = amount, redis.call('HINCRBY', key.load, name, amount)
  end
  redis.call('HSET', key.admitted, id, cjson.encode(held))
  local job = read(job_key, 'answerers', 'admitted', 'version')
  if job.version == '1' then revoke_leases(job_key) end  -- Their owners are gone: see adopt.lua.
  if job.answerers and job.answerers ~= requires.answerers then set_answers_aside(job_key) end
  redis.call('HSET', job_key, 'status', 'running', 'version', args.format, 'group', args.group,
    'models', requires.models, 'methods', requires.methods, 'answerers', requires.answerers,
    'admitted', job.admitted or now)
  redis.call('ZADD', key.deadlines, fleet_time() + args.deadline, id)
  if requires.abort then abort(id, requires.abort) end
  admitted[#admitted + 1] = hand_to_planner(id, args.lease)
end

-- The project that was served longest ago goes first, and within it the oldest job.
local function goes_before(queue, other)
  local served = tonumber(last_served[queue.party]) or 0
  local other_served = tonumber(last_served[other.party]) or 0
  if served ~= other_served then return served < other_served end
  return queue.head.place < other.head.place
end

local lanes, any_project = {interactive = {}, bulk = {}}, false
for _, name in ipairs(names) do
  local queue = parse_queue(name)
  if lanes[queue.lane] and queue.format <= tonumber(args.format) and not pauses['lane:' .. queue.lane]
    and not pauses['project:' .. (queue.project or 'default')] then
    queue.party = queue.lane .. '|' .. (queue.project or '')
    any_project = any_project or queue.project
    look_at_head(queue)
    table.insert(lanes[queue.lane], queue)
  end
end
-- A queue whose first job is not described yet must not lose its place to younger jobs.
if #unknown_shapes > 0 then return {{}, unknown_shapes} end

for _, lane in ipairs({'interactive', 'bulk'}) do
  local full, taken = {}, 0
  while taken < tonumber(lane == 'bulk' and args.bulk_limit or args.limit) do
    local first
    for _, queue in ipairs(lanes[lane]) do
      if queue.head and (not first or goes_before(queue, first)) then first = queue end
    end
    if not first then break end
    local waits = false
    for resource, amount in pairs(first.head.needs) do
      -- Once a job waits for a resource, no job behind it may take that resource.
      full[resource] = full[resource] or not fits(lane, resource, amount)
      waits = waits or full[resource]
    end
    if waits then
      first.head = nil
    else
      admit(first)
      taken = taken + 1
      if any_project then
        last_served[first.party] = now_in_microseconds + taken
        redis.call('HSET', key.turns, first.party, last_served[first.party])
        redis.call('PEXPIRE', key.turns, ROTATION_KEPT)
      end
      look_at_head(first)
    end
  end
end
return {admitted, unknown_shapes}
