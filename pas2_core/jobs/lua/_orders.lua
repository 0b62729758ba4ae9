-- include: due, events
-- Record what the planner has ordered, and expect it within `within`. `order` has
--   steps      the steps that can run now
--   slots      for each of them that collects an answer, that answer's slot
--   follow     the step that runs once they have all ended, if the planner knows it
--   total      how many answers the check can have, once that is known
--   answered   how many it has when these steps have ended
--   held_back  1 if the planner holds back the progress that follows them
-- Returns how many orders the job has had, and the steps that need a message.
local function record_order(id, order, within)
  local job_key = key_of('job', id)
  local lacking, unsent = ',', {}
  for _, step in ipairs(order.steps) do
    local slot = order.slots[step]
    -- An answer may have come since the planner read the record.
    if not slot or redis.call('HEXISTS', job_key, 'answer:' .. slot) == 0 then
      lacking = slot and lacking .. slot .. ',' or lacking
      if redis.call('HEXISTS', job_key, 'owner:' .. step) == 0 then
        set_due(id, step, within)
        unsent[#unsent + 1] = step
      end
    end
  end
  if order.follow and lacking == ',' then set_due(id, order.follow, 0) end
  if order.total then
    redis.call('HSET', job_key, 'lacking', lacking, 'follow', order.follow or '',
      'total', order.total, 'answered', order.answered, 'held_back', order.held_back)
    local events = redis.call('HGET', job_key, 'events')
    local complete = lacking == ',' and order.held_back == 0
    emit(job_key, events, event_once(events, 'getting_responses', 0, order.total)
      .. (complete and event_once(events, 'responses_complete') or ''))
  end
  return {redis.call('HINCRBY', job_key, 'round', 1), unsent}
end
