-- include: traces
-- Count a trace by args.outcome, and drop its spans: now, or in args.linger if it was not counted yet.
even_when_full()
if not redis.call('ZSCORE', key.traces, args.id) then return end
local trace_key = key_of('trace', args.id)
local is_new = redis.call('HGET', trace_key, 'counted') ~= args.outcome
if is_new then
  local this_hour = key_of('traced', math.floor(now / 3600000))
  redis.call('HINCRBY', this_hour, args.outcome, 1)
  redis.call('PEXPIRE', this_hour, args.traced_kept_for)
  redis.call('HINCRBY', key.totals, 'traces|' .. args.outcome, 1)
  redis.call('PEXPIRE', key.totals, args.retention)
end
local last = tonumber(redis.call('HGET', trace_key, 'last') or 0)
local until_then = is_new and math.min(now + args.linger, last) or 0
if not is_new then until_then = tonumber(redis.call('HGET', trace_key, 'lingers') or 0) end
if until_then > now then
  redis.call('HSET', trace_key, 'counted', args.outcome, 'lingers', until_then)
  redis.call('ZADD', key.traces, until_then, args.id)
else
  drop_trace(args.id, args.kept)
end
