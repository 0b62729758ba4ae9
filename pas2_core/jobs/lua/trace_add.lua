-- include: memory
-- Keep spans, and put off their traces until no more have come for a while. See ../traces.py.
--
-- rest   for each span: its trace's check id, its own id, its JSON, and the quiet time that it asks
--
-- Returns 0 if there is no room. Spans leave the last quarter of Redis to the checks.
local total = 'project:' .. args.project
local held = tonumber(redis.call('HGET', key.trace_bytes, total) or 0)
if held > tonumber(args.project_bytes) or memory_used() > 0.75 then return 0 end

local function keep(id, field, span, quiet)
  local trace_key = key_of('trace', id)
  if redis.call('EXISTS', key_of('settled', id), key_of('job', id)) > 0 then return end
  if redis.call('HEXISTS', trace_key, field) == 1 then return end
  local trace = read(trace_key, 'last', 'quiet')
  local bytes = tonumber(string.match(redis.call('HGET', key.trace_bytes, id) or '0', '%d+'))
  local size, last = #span + args.overhead, trace.last or now + args.longest_wait
  quiet = math.min(quiet, trace.quiet or quiet)
  if bytes + size > tonumber(args.most_bytes) or redis.call('HLEN', trace_key) > tonumber(args.most_spans) then
    field, span, size = 'too_large', 1, 0
  end
  redis.call('HSET', trace_key, field, span, 'project', args.project, 'last', last, 'quiet', quiet)
  if not trace.last then redis.call('PEXPIRE', trace_key, args.kept) end
  redis.call('HSET', key.trace_bytes, id, (bytes + size) .. ' ' .. total)
  redis.call('HINCRBY', key.trace_bytes, total, size)
  redis.call('ZADD', key.traces, math.min(now + quiet, last), id)
end

for i = 1, #rest, 4 do keep(rest[i], 'span:' .. rest[i + 1], rest[i + 2], rest[i + 3]) end
return 1
