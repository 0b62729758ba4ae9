-- include: intake
-- Write a job and join its lane. Running this twice with one id gives one job.
--
-- args.id, args.job, args.request   the job, as `create` takes it
-- args.key_hash, args.digest       hashes of its idempotency key and of its request, or nothing
--
-- Returns "accepted" and the job's id, or why it was rejected.
if redis.call('EXISTS', key.job) == 1 then return {'accepted', args.id} end
local known = known_reply(args.key_hash, args.digest, 'job')
if known then return known end
local rejected = rejection(1)
if rejected then return rejected end
if args.key_hash ~= '' then redis.call('SET', key_of('key', args.key_hash), args.id .. ':' .. args.digest) end
create(args.job, args.request, 0)
return {'accepted', args.id}
