--include job
-- Move the oldest jobs that threads and quota can serve out of their lanes.
-- Returns their orders, and the routes that the worker has yet to describe.
local version, limit, wait, deadline = unpack(ARGV, 2, 5)
local queues = redis.call('SMEMBERS', P .. 'queues')
if #queues == 0 then return {{}, {}} end
even_when_full()
local capacity, routes = cjson.decode(ARGV[6]), cjson.decode(ARGV[7])
local load = as_table(redis.call('HGETALL', P .. 'load'))
local pauses = as_table(redis.call('HGETALL', P .. 'pauses'))
local SUSPECTS_AT_ONCE = 8

local function needs(route, job)
  local answers = job.asks + #route.verifiers * job.wordings
  local need = {['*threads'] = math.max(1, math.ceil((answers + 2) / 3))}
  local function calls(provider, count)
    if provider ~= '' and count > 0 then need[provider] = (need[provider] or 0) + count end
  end
  calls(route.paraphrase, 1)
  calls(route.target, job.asks)
  calls(route.judge, 1)
  for _, provider in ipairs(route.verifiers) do calls(provider, job.wordings) end
  -- Jobs that died with two workers run a few at a time, then alone, to find the one at fault.
  if job.crashes >= 2 then need['*suspects'] = job.crashes > 2 and SUSPECTS_AT_ONCE or 1 end
  return need
end

-- Interactive jobs may take most of a resource whatever bulk holds. Bulk gets what they leave of
-- three quarters, and never less than a tenth. Either lane can always run one job.
local function fits(lane, resource, amount)
  local interactive = tonumber(load[resource .. '|interactive']) or 0
  local bulk = tonumber(load[resource .. '|bulk']) or 0
  if resource == '*suspects' then return interactive + bulk + amount <= SUSPECTS_AT_ONCE end
  local room = capacity[resource]
  if not room then return true end
  if lane == 'interactive' then return interactive == 0 or interactive + amount <= 0.85 * room end
  return bulk == 0 or bulk + amount <= 0.1 * room or interactive + bulk + amount <= 0.75 * room
end

local function admit(id, lane, route, need)
  local key, held = job_key(id), {}
  for resource, amount in pairs(need) do
    local name = resource .. '|' .. lane
    held[name], load[name] = amount, redis.call('HINCRBY', P .. 'load', name, amount)
  end
  redis.call('HSET', P .. 'admitted', id, cjson.encode(held))
  local job = redis.call('HMGET', key, 'version', 'answerers')
  -- A job that went back to its lane keeps its answers, unless other models now give them.
  if job[2] and job[2] ~= route.answerers then forget_work(id) end
  redis.call('HSET', key, 'status', 'running', 'models', route.models, 'answerers', route.answerers)
  redis.call('HSETNX', key, 'admitted', now)
  redis.call('ZADD', P .. 'deadlines:' .. job[1], fleet_time() + deadline, id)
  if not route.allowed then return abort(id, 'model_not_allowed', wait) end
  return drive(id, wait)
end

local function look_at_head(queue)
  local head = redis.call('ZRANGE', P .. 'queue:' .. queue.name, 0, 0, 'WITHSCORES')
  queue.id, queue.place = head[1], tonumber(head[2])
  if not queue.id then redis.call('SREM', P .. 'queues', queue.name) end
end

local open, unknown = {interactive = {}, bulk = {}}, {}
for _, name in ipairs(queues) do
  local format, lane, route = string.match(name, '^(%d+)|(%a+)|%a*|(.*)$')
  if format and tonumber(format) <= tonumber(version) and not pauses['lane:' .. lane] then
    local queue = {name = name, route = routes[route]}
    local held = not queue.route
    if held then
      unknown[#unknown + 1] = route
    elseif lane == 'bulk' then
      for _, model in ipairs(queue.route.uses) do held = held or pauses['model:' .. model] end
    end
    if not held then
      look_at_head(queue)
      table.insert(open[lane], queue)
    end
  end
end

local orders = {}
for _, lane in ipairs({'interactive', 'bulk'}) do
  local full, taken = {}, 0
  while taken < tonumber(limit) do
    local oldest
    for _, queue in ipairs(open[lane]) do
      if queue.id and (not oldest or queue.place < oldest.place) then oldest = queue end
    end
    if not oldest then break end
    local id = oldest.id
    local job = redis.call('HMGET', job_key(id), 'asks', 'wordings', 'crashes')
    local need = job[1] and needs(oldest.route,
      {asks = tonumber(job[1]), wordings = tonumber(job[2]), crashes = tonumber(job[3]) or 0})
    for resource, amount in pairs(need or {}) do
      -- Once a job waits for a resource, no younger one may take it.
      full[resource] = full[resource] or not fits(lane, resource, amount)
      if full[resource] then oldest.id = nil end
    end
    if oldest.id then
      redis.call('ZREM', P .. 'queue:' .. oldest.name, id)
      if need then orders[#orders + 1] = admit(id, lane, oldest.route, need) end
      taken = taken + 1
      look_at_head(oldest)
    end
  end
end
return {orders, unknown}
