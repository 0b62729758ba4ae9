-- Book the next slot that both a model's quota and its provider's allow.
--
-- args.limits   JSON: the `model`'s and the `provider`'s `rate` and `token_rate` (each a second)
--               and calls `at_once`. 0 is no limit
-- args.lane     the caller's lane
-- args.tokens   how many the call is expected to use
-- args.ticket   a name for the call, where calls at once are limited
-- args.lease    how long the ticket holds without a renewal
--
-- Returns whether a slot was booked, the microseconds until that slot or else until it is worth
-- asking again, and how many calls have been booked since the learned rate was last cut.

-- How far ahead a call may book. Interactive calls book further, so they come first.
local INTERACTIVE_AHEAD, BULK_AHEAD = 1000, 150
-- After this many interactive calls in a row, a bulk call may book further still.
local INTERACTIVE_IN_A_ROW, BULK_AHEAD_WHEN_DUE = 8, 1300
local LONGEST_WAIT, WAIT_FOR_A_TICKET = 500, 20
-- A lane that got no ticket counts as waiting for one for this long.
local WAITING = 100
-- Tokens may run this far ahead of their quota, since a call's are only an estimate.
local TOKEN_SLACK = 1000
-- While every call gets a 429, one call goes alone, and has this long to bring back its own.
local LONE_CALL = 300
local KEPT = 3600 * 1000

local now = now_in_microseconds / 1000
local function wait(milliseconds) return {0, math.ceil(milliseconds * 1000), 0} end

local function lower(limit, other)
  other = tonumber(other) or 0
  return (limit == 0 or (other > 0 and other < limit)) and other or limit
end

-- The learned rate rises with the calls that it holds back. quota_slow.lua explains the curve.
local function raise_learned_rate(learned)
  local calls = redis.call('HINCRBY', key.learned, 'calls', 1)
  local rate = learned.peak + 0.7 * calls  -- This doubles the rate each second.
  if learned.plateau ~= '0' then rate = learned.peak * (1 + 0.1 * (calls / learned.plateau - 1) ^ 3) end
  redis.call('HSET', key.learned, 'rate', rate)
end

even_when_full()
local given, learned, stated = cjson.decode(args.limits), read_all(key.learned), read_all(key.stated)
local model, provider = given.model, given.provider
model.rate = lower(lower(model.rate, stated.rate), learned.rate)
model.token_rate = lower(model.token_rate, stated.token_rate)
model.key, model.tickets = key.model_pace, key.model_tickets
provider.key, provider.tickets = key.provider_pace, key.provider_tickets
local limits = {model}
if provider.rate + provider.token_rate + provider.at_once > 0 then limits = {provider, model} end

local slot = math.max(now, tonumber(learned.hold) or 0)
for _, limit in ipairs(limits) do
  limit.pace = read_all(limit.key)
  limit.next_request = math.max(now, limit.rate > 0 and tonumber(limit.pace.request) or 0)
  limit.next_tokens = math.max(now, limit.token_rate > 0 and tonumber(limit.pace.tokens) or 0)
  slot = math.max(slot, limit.next_request, limit.next_tokens - TOKEN_SLACK)
end

-- The lanes alternate under the widest limit: the provider's, if it has one.
local widest, bulk = limits[1], args.lane == 'bulk'
local in_a_row = tonumber(widest.pace.streak) or 0
local bulk_is_due = in_a_row >= INTERACTIVE_IN_A_ROW
local ahead = not bulk and INTERACTIVE_AHEAD or bulk_is_due and BULK_AHEAD_WHEN_DUE or BULK_AHEAD
if slot - now > ahead then return wait(math.min(slot - now - ahead, LONGEST_WAIT)) end

for _, limit in ipairs(limits) do
  if limit.at_once > 0 then
    redis.call('ZREMRANGEBYSCORE', limit.tickets, 0, now)
    local other_lane_waits = (tonumber(limit.pace[bulk and 'interactive' or 'bulk']) or 0) > now
    if (other_lane_waits and bulk ~= bulk_is_due)
        or redis.call('ZCARD', limit.tickets) >= limit.at_once then
      redis.call('HSET', limit.key, args.lane, now + WAITING)
      redis.call('PEXPIRE', limit.key, KEPT)
      return wait(WAIT_FOR_A_TICKET)
    end
  end
end

local since_cut = learned.rate and redis.call('HINCRBY', key.learned, 'booked', 1) or 0
if since_cut == 1 then
  model.next_request = slot + (learned.refusals == '0' and 0 or LONE_CALL)
end
for _, limit in ipairs(limits) do
  if limit.at_once > 0 then
    redis.call('HDEL', limit.key, args.lane)
    redis.call('ZADD', limit.tickets, now + args.lease, args.ticket)
    redis.call('PEXPIRE', limit.tickets, KEPT)
  end
  redis.call('HSET', limit.key, 'streak', bulk and 0 or in_a_row + 1,
    'request', limit.rate > 0 and limit.next_request + 1000 / limit.rate or 0,
    'tokens', limit.token_rate > 0 and limit.next_tokens + args.tokens / limit.token_rate * 1000 or 0)
  redis.call('PEXPIRE', limit.key, KEPT)
end
if tonumber(learned.rate) == model.rate and model.next_request > now then raise_learned_rate(learned) end
return {1, math.floor((slot - now) * 1000), since_cut}
