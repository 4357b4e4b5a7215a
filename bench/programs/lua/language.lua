local seven, two = tonumber("7"), tonumber("2") -- Not constants, which the compiler would fold.
assert(seven // two == 3 and -seven // two == -4 and -seven % two == 1 and seven / two == 3.5)
assert(seven << two == 28 and seven ~ two == 5 and two ^ 10 == 1024.0)
assert(math.maxinteger + seven == math.mininteger + 6 and 0 / 0 ~= 0 / 0)

local function countdown(n, ...)
  if n == 0 then return select("#", ...) end
  return countdown(n - 1, ...)
end
assert(countdown(100000, nil, nil) == 2)

local vector = {}
vector.__add = function(a, b) return setmetatable({x = a.x + b.x}, vector) end
vector.__index = function(_, key) return key .. "?" end
local one = setmetatable({x = 1}, vector)
assert((one + one).x == 2 and one.y == "y?")

local squares = coroutine.wrap(function()
  for i = 1, 3 do pcall(coroutine.yield, i * i) end
end)
assert(squares() + squares() + squares() == 14)

local closed
local ok, thrown = pcall(function()
  local _ <close> = setmetatable({}, {__close = function() closed = true end})
  error({code = 7})
end)
assert(not ok and thrown.code == 7 and closed)

local function forever() return 1 + forever() end
assert(select(2, pcall(forever)):find("stack overflow"))
assert(select(2, load("x = = 1")):find("unexpected symbol"))

for _, mode in ipairs({"generational", "incremental"}) do
  collectgarbage(mode)
  local weak = setmetatable({}, {__mode = "v"})
  for i = 1, 10000 do weak[i] = {} end
  collectgarbage()
  assert(next(weak) == nil)
end
print("ok")
