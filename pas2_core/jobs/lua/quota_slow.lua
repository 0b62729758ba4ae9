-- A worker met a run of 429s: lower the whole fleet's rate. It is forgotten after a quiet minute.
local key, known, retry_after = P .. 'quota:' .. ARGV[2] .. ':learned', tonumber(ARGV[3]), tonumber(ARGV[4])
even_when_full()
local learned = as_table(redis.call('HGETALL', key))
local rate, since = tonumber(learned.rate), now - (tonumber(learned.cut) or 0)
if not rate then
  redis.call('HSET', key, 'rate', known > 0 and known * 0.75 or 4, 'doubling', known > 0 and 0 or 1,
    'cut', now, 'cuts', 1)
elseif since >= 1000 then
  -- Cuts that follow each other mean a spent window, not a rate: grow fast once it reopens.
  local cuts = since < 2000 + 4000 / rate and learned.cuts + 1 or 1
  local factor = learned.doubling == '1' and 0.6 or 0.75
  redis.call('HSET', key, 'rate', math.max(rate * factor, 0.5), 'cut', now, 'cuts', cuts,
    'doubling', cuts >= 4 and 1 or 0)
end
local hold = retry_after > 1500 and math.min(retry_after, 60000) or 0
if hold > 0 then redis.call('HSET', key, 'hold', now + hold, 'doubling', 1) end
redis.call('PEXPIRE', key, 60000 + hold)
