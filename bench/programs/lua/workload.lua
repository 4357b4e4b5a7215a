local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
fibonacci(33)

local words = {}
for i = 1, 200000 do words[i] = ("%x"):format(i * 7919 % 200003) end
table.sort(words)
table.concat(words, " "):gsub("%a+", string.upper)
