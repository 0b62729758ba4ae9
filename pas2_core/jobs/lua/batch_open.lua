-- include: intake
-- Start a batch, or find the one that has this idempotency key.
--
-- args.id, args.size            the batch, and how many jobs it will have
-- args.key_hash, args.digest    hashes of its idempotency key and of its requests, or nothing
-- args.retention               how long it is kept if no job is added
--
-- Returns "accepted" and the batch's id, or why it was rejected.
local known = known_reply(args.key_hash, args.digest, 'batch')
if known then return known end
local rejected = rejection(tonumber(args.size))
if rejected then return rejected end
redis.call('HSET', key.batch, 'version', 1, 'total', 0, 'pending', 0, 'project', args.project)
redis.call('PEXPIRE', key.batch, args.retention)
if args.key_hash ~= '' then
  redis.call('HSET', key.batch, 'key', args.key_hash)
  redis.call('SET', key_of('key', args.key_hash), args.id .. ':' .. args.digest, 'PX', args.retention)
end
return {'accepted', args.id}
