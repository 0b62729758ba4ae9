-- Records a job's progress. An event is "STAGE,TIME;" or "STAGE,TIME,COMPLETED,TOTAL[,SLOT];".
local function event(stage, ...) return table.concat({stage, now, ...}, ',') .. ';' end

-- An event, or nothing if `events` has that stage already: a step may run twice.
local function event_once(events, stage, ...)
  return string.find(events, stage .. ',', 1, true) and '' or event(stage, ...)
end

local function emit(job_key, events, more)
  if more == '' then return end
  redis.call('HSET', job_key, 'events', events .. more)
  notify(job_key, 'progress')
end
