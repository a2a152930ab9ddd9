-- SPDX-License-Identifier: GPL-2.0-or-later
-- lua mix.lua ROUNDS SIZE SEED: calls, objects, tables, strings and sorting. It prints a checksum.
local rounds, size, state = tonumber(arg[1]), tonumber(arg[2]), tonumber(arg[3])

local function random(limit)
  state = (state * 1103515245 + 12345) % 2147483648
  return (state >> 8) % limit + 1
end

local function tree(depth)
  if depth == 0 then return {} end
  return { left = tree(depth - 1), right = tree(depth - 1) }
end

local function nodes(node)
  if not node.left then return 1 end
  return 1 + nodes(node.left) + nodes(node.right)
end

local function trees()
  local total = 0
  for _ = 1, size // 50 do total = total + nodes(tree(3 + random(4))) end
  return total
end

local Point = {}
Point.__index = Point
function Point.new(x, y) return setmetatable({ x = x, y = y }, Point) end
function Point:plus(other) return Point.new(self.x + other.x, self.y + other.y) end
function Point:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function walk()
  local here, distance = Point.new(0.0, 0.0), 0.0
  for _ = 1, size do
    here = here:plus(Point.new(random(9) - 5.0, random(9) - 5.0))
    distance = distance + here:length()
  end
  return math.floor(distance)
end

local function words()
  local parts, counts, distinct = {}, {}, 0
  for i = 1, size do parts[i] = string.char(96 + random(26), 96 + random(26)):rep(random(3)) end
  for word in table.concat(parts, " "):gmatch("%a+") do
    counts[word] = (counts[word] or 0) + 1
  end
  for word, count in pairs(counts) do distinct = distinct + #word:upper() * count end
  return distinct
end

local function sorting()
  local values = {}
  for _ = 1, size // 2 do table.insert(values, random(100000)) end
  table.sort(values, function(a, b) return a > b end)
  local total = 0
  for i, value in ipairs(values) do total = total + i * value % 7 end
  return total
end

local function primes()
  local limit, composite, found = size * 3, {}, 0
  for i = 1, limit do composite[i] = false end
  for i = 2, limit do
    if not composite[i] then
      found = found + 1
      for multiple = i * i, limit, i do composite[multiple] = true end
    end
  end
  return found
end

local checksum = 0
for _ = 1, rounds do
  for _, step in ipairs { trees, walk, words, sorting, primes } do
    checksum = (checksum * 31 + step()) % 1000000007
  end
end
print(checksum)
