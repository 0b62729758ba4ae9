--include job intake
-- Write a job and join its lane. Running this twice with one id gives one job.
local version, lane, limit, key, digest, id = unpack(ARGV, 2, 7)
if redis.call('EXISTS', job_key(id)) == 1 then return {'accepted', id} end
if key ~= '' then
  local known_id, known_digest = string.match(redis.call('GET', P .. 'key:' .. key) or '', '(%x+):(%x+)')
  if known_id and redis.call('EXISTS', job_key(known_id)) == 1 then
    return {known_digest == digest and 'accepted' or 'conflict', known_id}
  end
end
local refused = refusal(lane, 1, limit)
if refused then return {refused, ''} end
if key == '' then
  create(7, version, lane, 0)
else
  create(7, version, lane, 0, 'key', key)
  redis.call('SET', P .. 'key:' .. key, id .. ':' .. digest)
end
return {'accepted', id}
