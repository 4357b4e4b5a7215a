assert(("%5.2f %x %q"):format(math.pi, 255, 'a"') == ' 3.14 ff "a\\""')
assert(("one two"):gsub("(%w+) (%w+)", "%2 %1") == "two one")
assert(("f(a(b))c"):match("%b()") == "(a(b))" and ("ab"):rep(2, "-"):upper() == "AB-AB")
assert(select(2, string.unpack("<i2d", string.pack("<i2d", -2, 1.5))) == 1.5)
assert(utf8.len("a\u{20AC}") == 2 and utf8.codepoint(utf8.char(0x1F600)) == 0x1F600)
assert(math.sqrt(81) == 9 and math.floor(-0.5) == -1 and tonumber("0x1p4") == 16)
assert(os.date("!%Y-%m-%d", 86400) == "1970-01-02")

local numbers = {}
for i = 1, 1008 do numbers[i] = i * 37 % 1009 end
table.sort(numbers, function(a, b) return a > b end)
assert(table.concat(numbers, ",", 1, 3) == "1008,1007,1006" and table.remove(numbers) == 1)

local file = io.tmpfile()
file:write("first\n", 42, " rest"):seek("set")
assert(file:read("l") == "first" and file:read("n") == 42 and file:read("a") == " rest")

assert(load(string.dump(function(n) return n * 2 end), "twice", "b")(21) == 42)
assert(debug.traceback("here"):find("library.lua"))
print("ok")
