-- Say that a worker lives and add its counts to the fleet's. Returns what it must know of the fleet.
local name, card, lease, retention, counts = unpack(ARGV, 2, 6)
even_when_full()
if card == '' then
  redis.call('DEL', P .. 'worker:' .. name)
else
  redis.call('SET', P .. 'worker:' .. name, card, 'PX', lease)
  redis.call('SADD', P .. 'workers', name)
  redis.call('PEXPIRE', P .. 'workers', lease * 10)
end

local recent = P .. 'recent:' .. math.floor(now / 10000)
for counter, amount in pairs(cjson.decode(counts)) do
  redis.call('HINCRBYFLOAT', P .. 'totals', counter, amount)
  redis.call('HINCRBYFLOAT', recent, counter, amount)
end
redis.call('PEXPIRE', P .. 'totals', retention)
redis.call('PEXPIRE', recent, 90000)

local cards = {}
for _, worker in ipairs(redis.call('SMEMBERS', P .. 'workers')) do
  local found = redis.call('GET', P .. 'worker:' .. worker)
  if found then cards[#cards + 1] = found else redis.call('SREM', P .. 'workers', worker) end
end
return {cards, redis.call('HVALS', P .. 'pauses'), math.floor(memory_used() * 100)}
