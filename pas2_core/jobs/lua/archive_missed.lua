-- include: archive
-- Queue the recent jobs that ended before any worker kept a history.
even_when_full()
for _, recent in ipairs({key.ended, key.failed}) do
  for _, id in ipairs(redis.call('LRANGE', recent, 0, -1)) do
    local job_key = key_of('job', id)
    local job = read(job_key, 'ended', 'archive_entry')
    if job.ended and job.ended ~= string.match(job.archive_entry or '', '^%d+') then
      archive_ended(id, redis.call('PTTL', job_key))
    end
  end
end
