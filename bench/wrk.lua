-- wrk --script wrk.lua URL -- FILE: posts the file, and ends with one line of JSON.
function init(arguments)
  local file = assert(io.open(arguments[1], "rb"))
  wrk.method = "POST"
  wrk.body = file:read("*a")
  file:close()
end

function done(summary)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format('{"replies": %d, "seconds": %f, "failures": %d}',
    summary.requests, summary.duration / 1e6, failures))
end
