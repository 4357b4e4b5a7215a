local counter = require("counter")
local count = counter.from(40)
assert(count() == 41 and count() == 42)

-- The error jumps across the module's frames.
local ok, message = pcall(counter.from, "text")
assert(not ok and message:find("number expected"))
print("ok")
