-- Names, joins and leaves queues. A lane has several, so that blocked jobs hold up no others.
-- A queue is named "FORMAT|LANE|MARKS|ROUTE". ../routes.py explains the route. The marks are
--   suspect    its jobs have died with two workers
--   @PROJECT   its jobs belong to that project
--   #HASH      its jobs have run before, and keep the models with that hash
local function parse_queue(name)
  local format, lane, marks, route = string.match(name, '^(%d+)|(%a+)|([^|]*)|(.*)$')
  local project = marks and string.match(marks, '@([^#]+)')
  return {name = name, format = tonumber(format), lane = lane, project = project, route = route}
end

local function queue_name(queue, suspect, models)
  local marks = (suspect and 'suspect' or '') .. (queue.project and '@' .. queue.project or '')
    .. (models and '#' .. string.sub(redis.sha1hex(models), 1, 8) or '')
  return table.concat({queue.format, queue.lane, marks, queue.route}, '|')
end

local function join_queue(id, name, place)
  redis.call('ZADD', key_of('queue', name), place, id)
  if redis.call('SADD', key.queues, name) == 1 then notify(key_of('wake'), '') end
end

local function leave_queue(id, name)
  local left = redis.call('ZREM', key_of('queue', name), id) == 1
  if left and redis.call('EXISTS', key_of('queue', name)) == 0 then
    redis.call('SREM', key.queues, name)
  end
end
