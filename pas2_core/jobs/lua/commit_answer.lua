-- include: due, events
-- Save one answer, if its slot still lacks one and the wordings and models are still the same.
--
-- args.id, args.step, args.owner   the lease
-- args.slot, args.answer          the record's new `answer:SLOT`
-- args.plan_id   the record's `plan_id` when the lease was taken
-- args.lease     how soon the step that follows the last answer must be claimed
--
-- Returns whether that step is now due.
local answer_field = 'answer:' .. args.slot
local job = read(key.job, 'status', 'plan_id', 'lacking', 'follow', 'total', 'answered', 'held_back',
  'events', answer_field)
if job.status ~= 'running' then return 0 end
-- This very call may have arrived twice.
if job[answer_field] == args.answer then return job.lacking == ',' end
even_when_full()
local lacking, found = string.gsub(job.lacking or '', ',' .. args.slot .. ',', ',')
if found == 0 or (job.plan_id or '') ~= args.plan_id then
  redis.call('HSET', key.job, 'unused:' .. args.owner, args.answer)
  return 0
end

redis.call('HSET', key.job, answer_field, args.answer, 'lacking', lacking)
redis.call('HDEL', key.job, 'owner:' .. args.step)
clear_due(args.id, args.step)
local _, left = string.gsub(lacking, '%d+', '')
local events = event('responses_progress', job.answered - left, job.total, args.slot)
if left == 0 then
  if job.held_back ~= '1' then events = events .. event_once(job.events, 'responses_complete') end
  set_due(args.id, job.follow, args.lease)
end
emit(key.job, job.events, events)
return left == 0
