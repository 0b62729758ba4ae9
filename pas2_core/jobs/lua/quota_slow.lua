-- A worker met 429s: lower a model's learned rate for the whole fleet.
--
-- args.sent_ago      how long ago the rejected call was sent
-- args.since_cut     which call it was since the cut before it, or 0 if no learned rate paced it
-- args.retry_after   how long the provider asked us to wait, or 0
-- args.known         the rate a second that the settings or the headers give, or 0
-- args.answered      of a first call: the calls that the model answered in the last minute
-- args.busy_for      of a first call: how long ago the earliest of them was
--
-- `peak` is the best guess at the limit. The rate starts a tenth below it, levels off there after
-- `plateau` calls, and then rises ever faster, in case the limit has been raised. With nothing to
-- guess from, `plateau` is 0 and the rate doubles each second. It is counted in calls, not in
-- seconds, so that the share of 429s is the same under any limit.
local FIRST_RATE, LOWEST_RATE, SHORTEST_PLATEAU = 4, 0.1, 50
-- The fleet waits this long after a cut, and twice as long whenever the next call gets a 429 too.
local SHORTEST_HOLD, LONGEST_HOLD = 250, 5000
-- Providers that ask for a second or so only mean "slow down". Past a minute, a probe decides.
local SHORTEST_RETRY_AFTER, LONGEST_RETRY_AFTER = 1500, 60000
-- With fewer answers than this, the window was spent by somebody else.
local ENOUGH_ANSWERS = 10
local WINDOW, KEPT = 60000, 180000
-- Each later cut leaves this much of a rate that a whole window has proved, in case it was lowered.
local STILL_PROVED = 0.98

even_when_full()
local learned = read_all(key.learned)
local retry_after = tonumber(args.retry_after)
retry_after = retry_after > SHORTEST_RETRY_AFTER and math.min(retry_after, LONGEST_RETRY_AFTER) or 0
local since_cut = tonumber(args.since_cut)
-- A call that the present rate did not pace says nothing against that rate.
if learned.cut and (since_cut == 0 or since_cut > tonumber(learned.booked)
  or now - args.sent_ago < tonumber(learned.cut)) then
  redis.call('HSET', key.learned, 'hold', math.max(learned.hold, now + retry_after))
  return
end

local peak, plateau, rejections, answered = tonumber(learned.peak), tonumber(learned.plateau), 0, 0
local proved = (tonumber(learned.proved) or 0) * STILL_PROVED
if not peak then
  local known = tonumber(args.known)
  peak, plateau = known > 0 and known * 0.85 or FIRST_RATE, known > 0 and SHORTEST_PLATEAU or 0
elseif since_cut == 1 then
  -- Nothing gets through, so a window is spent. What it let through shows the limit.
  rejections, answered = learned.refusals + 1, math.max(learned.answered, args.answered)
  proved = learned.proved or 0
  if rejections > 1 and answered >= ENOUGH_ANSWERS then
    proved = math.max(proved, answered / WINDOW * 1000)
    peak, plateau = answered / math.min(args.busy_for, WINDOW) * 1000, math.max(answered, SHORTEST_PLATEAU)
  elseif rejections > 1 then
    peak, plateau = 1, 0
  end
else
  -- A rate that doubles each second has overshot by about that much.
  peak = learned.rate * (plateau == 0 and 0.5 or 0.9)
  plateau = math.max(SHORTEST_PLATEAU, 2 * peak, plateau / 2)
end

-- While a window still holds an earlier burst, 429s come even at the right rate.
peak = math.max(peak, proved, LOWEST_RATE)
-- A rate that rose again within one window would spend it in another burst.
if plateau > 0 then plateau = math.max(plateau, proved * WINDOW / 1000) end
local hold = math.max(retry_after, math.min(SHORTEST_HOLD * 2 ^ rejections, LONGEST_HOLD))
redis.call('HSET', key.learned, 'peak', peak, 'plateau', plateau, 'rate', plateau == 0 and peak or 0.9 * peak,
  'calls', 0, 'booked', 0, 'refusals', rejections, 'answered', answered, 'proved', proved,
  'cut', now, 'hold', now + hold)
redis.call('PEXPIRE', key.learned, KEPT)
redis.call('HDEL', key.model_pace, 'request')
