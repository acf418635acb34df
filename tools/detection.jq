# The table and the summary of tools/detection, from all its trials. In a median, a miss counts as slower than any hit.

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def tenths: if isinfinite then "miss" else . * 10 | round / 10 | tostring end;
def share(part; whole): "\(part) of \(whole)" + if whole > 0 then " (\(100 * part / whole | tenths)%)" else "" end;
def count(condition): map(select(condition)) | length;
def or_miss(measure): if .found then measure else infinite end;
def rightly_blamed: .found and .blame == .pass;
def each_of(measure): map(measure | tenths) | join(", ");
def row: "| " + join(" | ") + " |";

def reduction_cells: map(.reduction | values) | [each_of(.instructions), each_of(.cpu)];

def bug_row:
  ["`\(.[0].bug)`", each_of(or_miss(.tests)), each_of(or_miss(.cpu)), (map(or_miss(.cpu)) | median | tenths),
   "\(count(rightly_blamed)) of \(count(.found))"
     + (map(select(.found and .blame != .pass) | "; `\(.blame)`") | unique | join(""))]
  + if $reduced then reduction_cells else [] end
  | row;

def reduction_summary:
  map(.reduction | values) | select(length > 0)
  | "- Reduced: to a median of \(map(.instructions) | median) instructions (at most \(map(.instructions) | max)),"
    + " in a median of \(map(.cpu) | median | tenths) CPU-seconds (at most \(map(.cpu) | max | tenths))";

(group_by(.bug) | sort_by(map(or_miss(.cpu)) | median)) as $bugs
| (["Bug", "Tests", "CPU-seconds", "Median", "Rightly blamed"]
    + if $reduced then ["Instructions", "CPU-seconds to reduce"] else [] end
   | row, (map("---") | row)),
  ($bugs[] | bug_row),
  "",
  "- Campaigns that found their bug within \($limit) CPU-seconds: \(share(count(.found); length))",
  "- Bugs that every campaign found: \(share($bugs | count(all(.found)); $bugs | length));"
    + " that at least one did: \(share($bugs | count(any(.found)); $bugs | length))",
  "- Median CPU-seconds to detection: \(map(or_miss(.cpu)) | median | tenths)",
  "- Findings that blame the right pass: \(share(count(rightly_blamed); count(.found)))",
  reduction_summary
