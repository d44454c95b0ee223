-- wrk --script wrk.lua URL -- POST FILE     posts the file
-- wrk --script wrk.lua URL -- GET PATH...   asks for the paths in turn
-- It ends with one line of JSON.
function init(arguments)
  wrk.method = arguments[1]
  if wrk.method == "POST" then
    local file = assert(io.open(arguments[2], "rb"))
    wrk.body = file:read("*a")
    file:close()
    return
  end
  local sent = 0
  request = function()
    sent = sent + 1
    return wrk.format(nil, arguments[2 + sent % (#arguments - 1)])
  end
end

function done(summary)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format('{"replies": %d, "seconds": %f, "failures": %d}',
    summary.requests, summary.duration / 1e6, failures))
end
