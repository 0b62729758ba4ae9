-- include: queues
-- Helpers that take a job out of the admitted set, and give back what it held.

-- A job whose worker has died this often waits apart from the others.
local SUSPECT_CRASHES = 2

-- Give back the threads and calls that admission set aside. False if the job held none.
local function release(id)
  local held = redis.call('HGET', key.admitted, id)
  if not held then return false end
  for resource, amount in pairs(cjson.decode(held)) do
    if redis.call('HINCRBY', key.load, resource, -amount) <= 0 then
      redis.call('HDEL', key.load, resource)
    end
  end
  redis.call('HDEL', key.admitted, id)
  redis.call('ZREM', key.deadlines, id)
  return true
end

-- Put the job back at its old place. It keeps its work, and holds no thread, quota or deadline.
local function return_to_lane(id)
  if not release(id) then return end
  local job_key = key_of('job', id)
  local job = read(job_key, 'version', 'queue', 'place', 'crashes', 'models')
  local queue = parse_queue(job.queue)
  queue.format = job.version
  local name = queue_name(queue, (tonumber(job.crashes) or 0) >= SUSPECT_CRASHES, job.models)
  redis.call('HSET', job_key, 'queue', name)
  join_queue(id, name, job.place)
end
