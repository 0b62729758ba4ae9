--include job intake
-- Start a batch, or find the one that has this idempotency key.
local version, lane, limit, key, digest, id, size, retention = unpack(ARGV, 2, 9)
if key ~= '' then
  local known_id, known_digest = string.match(redis.call('GET', P .. 'key:' .. key) or '', '(%x+):(%x+)')
  if known_id and redis.call('EXISTS', P .. 'batch:' .. known_id) == 1 then
    return {known_digest == digest and 'accepted' or 'conflict', known_id}
  end
end
local refused = refusal(lane, tonumber(size), limit)
if refused then return {refused, ''} end
redis.call('HSET', P .. 'batch:' .. id, 'version', version, 'total', 0, 'pending', 0)
redis.call('PEXPIRE', P .. 'batch:' .. id, retention)
if key ~= '' then
  redis.call('HSET', P .. 'batch:' .. id, 'key', key)
  redis.call('SET', P .. 'key:' .. key, id .. ':' .. digest, 'PX', retention)
end
return {'accepted', id}
