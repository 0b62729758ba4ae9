-- Renew the tickets of a worker's calls in flight.
for i = 4, #ARGV do
  redis.call('ZADD', P .. 'quota:' .. ARGV[2] .. ':calls', 'XX', now + ARGV[3], ARGV[i])
end
