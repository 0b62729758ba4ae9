-- include: intake
-- Add jobs to a batch. Those that it already has are skipped.
--
-- args.id      the batch
-- args.start   the place in the batch of the first of these jobs
-- rest         for each job, the `job` and the `request` that `create` takes
--
-- Returns "accepted" and the batch's id, or why the jobs were rejected.
local batch = read(key.batch, 'total', 'key')
if not batch.total then return {'gone'} end
local skipped, count = batch.total - args.start, #rest / 2
if skipped >= count then return {'accepted', args.id} end
-- Another producer may have taken the room since the batch was opened.
local rejected = rejection(count - skipped)
if rejected then return rejected end
for i = skipped + 1, count do create(rest[2 * i - 1], rest[2 * i], i) end
redis.call('HINCRBY', key.batch, 'total', count - skipped)
redis.call('HINCRBY', key.batch, 'pending', count - skipped)
redis.call('PERSIST', key.batch)
redis.call('PERSIST', key.batch_ended)
if batch.key then redis.call('PERSIST', key_of('key', batch.key)) end
return {'accepted', args.id}
