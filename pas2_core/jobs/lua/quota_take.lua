-- Book a provider's next slot. Returns whether one was booked, and the microseconds until that
-- slot, or else until it is worth asking again. Rates are per second, and 0 means no limit.
local provider, lane, ticket = ARGV[2], ARGV[3], ARGV[4]
local rate, token_rate, at_once = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local tokens, lease = tonumber(ARGV[8]), ARGV[9]
local key = P .. 'quota:' .. provider
now = clock[1] * 1000 + clock[2] / 1000
even_when_full()
local pace = as_table(redis.call('HGETALL', key))
local learned = as_table(redis.call('HGETALL', key .. ':learned'))
local stated = as_table(redis.call('HGETALL', key .. ':stated'))

local function lower(a, b)
  b = tonumber(b) or 0
  return (a == 0 or (b > 0 and b < a)) and b or a
end
rate = lower(lower(rate, stated.rate), learned.rate)
token_rate = lower(token_rate, stated.token_rate)

local next_request, next_tokens = tonumber(pace.request) or 0, tonumber(pace.tokens) or 0
local slot = math.max(now, tonumber(learned.hold) or 0, rate > 0 and next_request or 0,
  token_rate > 0 and next_tokens - 1000 or 0)

-- Interactive calls may book further ahead, so they come first. After 8 of them bulk gets a turn.
local bulk = lane == 'bulk'
local bulks_turn = (tonumber(pace.streak) or 0) >= 8
local horizon = not bulk and 1000 or bulks_turn and 1300 or 150
if slot - now > horizon then return {0, math.ceil(math.min(slot - now - horizon, 500) * 1000)} end

if at_once > 0 then
  redis.call('ZREMRANGEBYSCORE', key .. ':calls', 0, now)
  local other = tonumber(pace[bulk and 'interactive' or 'bulk']) or 0
  local yields = other > now and bulk ~= bulks_turn
  if yields or redis.call('ZCARD', key .. ':calls') >= at_once then
    redis.call('HSET', key, lane, now + 100)
    redis.call('PEXPIRE', key, 3600000)
    return {0, 20000}
  end
  redis.call('HDEL', key, lane)
  redis.call('ZADD', key .. ':calls', now + lease, ticket)
  redis.call('PEXPIRE', key .. ':calls', 3600000)
end

redis.call('HSET', key, 'streak', bulk and 0 or (tonumber(pace.streak) or 0) + 1,
  'request', rate > 0 and slot + 1000 / rate or 0,
  'tokens', token_rate > 0 and math.max(next_tokens, slot) + tokens / token_rate * 1000 or 0)
redis.call('PEXPIRE', key, 3600000)
-- While a learned rate is what holds calls back, it grows by 4% a second. It doubles each second
-- if the 429s have stopped and it is far below its peak, as after a spent window, or has long been safe.
if tonumber(learned.rate) == rate and slot > now then
  local quiet = now - learned.cut
  local fast = quiet > 15000 or (rate < learned.peak / 2 and quiet > 2000 + 4000 / rate)
  redis.call('HINCRBYFLOAT', key .. ':learned', 'rate', fast and 0.7 or 0.04)
end
return {1, math.floor((slot - now) * 1000)}
