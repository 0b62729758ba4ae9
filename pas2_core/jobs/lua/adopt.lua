-- include: due, release
-- Migrate the running jobs of format 1, whose due times are under keys of their own.
-- Each goes back to its lane with all that it has, and admission raises it to the present format.
--
-- Returns how many there were.
local ids = redis.call('ZRANGE', key.deadlines_v1, 0, -1)
for _, due in ipairs(redis.call('ZRANGE', key.steps_v1, 0, -1)) do
  ids[#ids + 1] = string.match(due, '^%x+')
end
if #ids == 0 then return 0 end
redis.call('DEL', key.steps_v1, key.deadlines_v1)
local adopted = 0
for _, id in ipairs(ids) do
  local job = read(key_of('job', id), 'status', 'version')
  if not job.status then
    release(id)
  elseif job.status == 'running' and job.version == '1' then
    adopted = adopted + redis.call('HEXISTS', key.admitted, id)
    revoke_leases(key_of('job', id))
    return_to_lane(id)
  end
end
return adopted
