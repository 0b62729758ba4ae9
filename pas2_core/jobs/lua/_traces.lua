-- Waiting spans: see ../traces.py.

-- Forget a trace's spans, and take no more of them for `kept`.
local function drop_trace(id, kept)
  local bytes, total = string.match(redis.call('HGET', key.trace_bytes, id) or '', '(%d+) (.*)')
  if bytes and redis.call('HINCRBY', key.trace_bytes, total, 0 - bytes) <= 0 then
    redis.call('HDEL', key.trace_bytes, total)
  end
  redis.call('HDEL', key.trace_bytes, id)
  redis.call('ZREM', key.traces, id)
  redis.call('DEL', key_of('trace', id))
  redis.call('SET', key_of('settled', id), 1, 'PX', kept)
end
