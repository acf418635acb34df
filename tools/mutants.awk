# Lists every mechanical mutant of the given C++ files, one a line: kind, file, line number and the new line, with tabs
# between. Lines that only plant a bug, report an error or reserve memory have none.

function emit(kind, text) { if (text != $0) print kind "\t" FILENAME "\t" FNR "\t" text }
function splice(from, count, text) { return substr($0, 1, from - 1) text substr($0, from + count) }

# Where the operand that starts at `at` ends; 0 if it goes on to the next line.
function operand_end(at, stops_at_logic,    depth, c) {
  for (depth = 0; at <= length(code); at++) {
    c = substr(code, at, 1)
    if (c ~ /[[({]/) depth++
    else if (c ~ /[])}]/ && depth-- == 0) return at
    else if (depth == 0 && stops_at_logic && substr(code, at, 3) ~ /^([;,]| \? | &&| \|\|)/) return at
  }
  return 0
}

function dropped_conditions(    at, end) {
  for (at = 1; at <= length(code); at++) {
    if (substr(code, at, 4) ~ /^ (&&|\|\|) $/ && (end = operand_end(at + 4, 1))) emit("condition", splice(at, end - at, ""))
  }
  if (!match(code, /(^| )if \(/)) return
  at = RSTART + RLENGTH
  end = operand_end(at, 0)
  if (!end || substr(code, at, end - at) ~ /;| = /) return
  emit("condition", splice(at, end - at, substr(code, end) ~ /^\) (return|continue|break)/ ? "false" : "true"))
}

function swapped_operands(    name, at, pair, middle, left, right) {
  name = "[A-Za-z_][A-Za-z0-9_.]*(\\[[a-z0-9]+\\])?"
  for (at = 1; match(substr(code, at), "[( ]" name "(, | (-|/|<|>|<=|>=|<<|>>|:) )" name "[,;)]"); at += RSTART) {
    pair = substr(code, at + RSTART, RLENGTH - 2)
    middle = right = left = pair
    sub(/,? .*/, "", left)
    sub(/.* /, "", right)
    middle = substr(pair, length(left) + 1, length(pair) - length(left) - length(right))
    emit("operand", splice(at + RSTART, length(pair), right middle left))
  }
}

function off_by_one(    at, found) {
  for (at = 1; match(substr(code, at), / [<>]=? /); at += RSTART) {
    found = substr(code, at + RSTART, RLENGTH - 2)
    emit("off-by-one", splice(at + RSTART, length(found), length(found) == 1 ? found "=" : substr(found, 1, 1)))
  }
  for (at = 1; match(substr(code, at), /[[( ][0-9]+[]),; ]/); at += RSTART) {
    found = substr(code, at + RSTART, RLENGTH - 2)
    emit("off-by-one", splice(at + RSTART, length(found), found + 1))
  }
}

/^ *(#|\/\/|\/\*)/ || /planted\(|reject\(|unsupported\(|LOCKSTEP_(CHECK|UNREACHABLE)|fmt::|reserve\(|static_assert/ { next }
FILENAME ~ /opcodes\.h$/ && !/^  X\([a-z0-9_]+, +"/ { next }
{
  code = $0
  sub(/ *\/[\/*].*/, "", code)
  dropped_conditions()
  swapped_operands()
  off_by_one()
}
