-- A worker met a run of 429s: lower the whole fleet's rate. It is forgotten after a quiet minute.
-- `peak` is the rate at which the present series of cuts began. quota_take.lua raises the rate.
local key, known, retry_after = P .. 'quota:' .. ARGV[2] .. ':learned', tonumber(ARGV[3]), tonumber(ARGV[4])
-- Nothing got through since the last cut: a window is spent, which says nothing about the rate.
local shut_out = ARGV[5] == '1'
even_when_full()
local learned = as_table(redis.call('HGETALL', key))
local rate, since = tonumber(learned.rate), now - (tonumber(learned.cut) or 0)
if not rate then
  redis.call('HSET', key, 'rate', known > 0 and known * 0.75 or 4, 'peak', known > 0 and known or 1e9,
    'cut', now)
elseif since >= 1000 then
  local peak = (shut_out or since < 2000 + 4000 / rate) and math.max(rate, learned.peak) or rate
  redis.call('HSET', key, 'rate', math.max(rate * 0.75, shut_out and 1 or 0.5), 'peak', peak, 'cut', now)
end
local hold = retry_after > 1500 and math.min(retry_after, 60000) or 0
if hold > 0 then redis.call('HSET', key, 'hold', now + hold) end
redis.call('PEXPIRE', key, 60000 + hold)
