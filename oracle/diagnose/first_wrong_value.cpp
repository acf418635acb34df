// For IR and SPIR-V, the runs before and after the stage are followed back side by side from the wrong word, for as
// long as they apply the same operation and an operand differs. Machine code has no such counterpart, so it gets the
// store.
#include "oracle/diagnose/first_wrong_value.h"

#include <algorithm>

#include "compiler/ir/text.h"
#include "compiler/ir/walk.h"
#include "interpreter/trace.h"
#include "oracle/diagnose/history.h"
#include "oracle/diagnose/rerun.h"

namespace lockstep {
namespace {

using EventId = History::EventId;

std::vector<std::string> lines_of(const std::string& listing) {
  std::vector<std::string> lines;
  for (size_t at = 0; (at = listing.find_first_not_of(" \n", at)) != std::string::npos; at += lines.back().size()) {
    lines.push_back(listing.substr(at, listing.find('\n', at) - at));
  }
  return lines;
}

// The longest line whose instruction stands in `text`, spaces and comments aside.
std::string line_quoted_in(std::string text, const std::string& listing) {
  std::erase(text, ' ');
  std::string found;
  for (const std::string& line : lines_of(listing)) {
    std::string instruction = line.substr(0, line.find("//"));
    std::erase(instruction, ' ');
    const bool is_instruction = line.find(' ') != std::string::npos && !instruction.empty();
    if (is_instruction && line.size() > found.size() && text.find(instruction) != std::string::npos) found = line;
  }
  return found;
}

ScriptRun record(const Failure& failure, const ir::Module& module, History& history) {
  return rerun_observed(failure, module, history, [&](bool is_failed_program) {
    history.watch(is_failed_program ? std::optional(module.stage) : std::nullopt);
  });
}

EventId origin_of(const History& history, EventId id) {
  while (id != EventId::none && history[id].only_moves) id = history[id].inputs[0].from;
  return id;
}

// The first operand that differs; none if they are the same but for their order.
std::optional<size_t> differing_input(const History::Event& a, const History::Event& b) {
  const auto same = [](const History::Input& x, const History::Input& y) { return x.value == y.value; };
  if (std::is_permutation(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), same)) return std::nullopt;
  return std::mismatch(a.inputs.begin(), a.inputs.end(), b.inputs.begin(), same).first - a.inputs.begin();
}

// `taker` is the event of the run after the stage that takes `wrong` where the run before took `right`.
uint32_t follow_back(const History& before, const History& after, EventId right, EventId wrong) {
  for (EventId taker = wrong;;) {
    right = origin_of(before, right);
    wrong = origin_of(after, wrong);
    // A constant, or a value that was there before and is only in the wrong place.
    if (after[wrong].line == 0 || before.has(after[wrong])) return after[taker].line;
    const std::optional<size_t> input = differing_input(after[wrong], before[right]);
    if (before[right].op != after[wrong].op || !input) return after[wrong].line;
    taker = wrong;
    right = before[right].inputs[*input].from;
    wrong = after[wrong].inputs[*input].from;
  }
}

// Each instruction of `output` has a line of its own.
uint32_t first_wrong_line(const Failure& failure, const ir::Module& input, const ir::Module& output) {
  History before, after;
  const ScriptRun right = record(failure, input, before), wrong = record(failure, output, after);
  if (right.outcome.status != Status::ok || wrong.outcome.status != Status::ok) return 0;
  const auto [buffer, offset, size, range] = *failure.run.mismatch;
  for (uint32_t at = offset; at < offset + size; ++at) {
    if (right.buffers[buffer][at] == wrong.buffers[buffer][at]) continue;
    return follow_back(before, after, before.last_writer(buffer, at), after.last_writer(buffer, at));
  }
  return 0;  // The stage only allows what a later one does.
}

std::string in_ir(const Failure& failure, const ir::Module& input, ir::Module output) {
  std::vector<std::pair<ir::FunctionId, ir::Value>> places(1);
  for (const ir::FunctionId function : output.functions.ids()) {
    for (const ir::Value id : ir::instrs(output.functions[function])) {
      output.functions[function][id].line = static_cast<uint32_t>(places.size());
      places.emplace_back(function, id);
    }
  }
  const auto [function, id] = places[first_wrong_line(failure, input, output)];
  return id == ir::Value::none ? "" : ir::print(output, output.functions[function], id);
}

std::string in_spirv(const Failure& failure, const ir::Module& input, const Stage& stage, const std::string& listing) {
  std::vector<std::string> lines = lines_of(listing);
  std::erase_if(lines, [](const std::string& line) { return line.starts_with(';'); });
  spirv::Binary binary{stage.spirv()->words};
  while (binary.lines.size() < lines.size()) binary.lines.push_back(static_cast<uint32_t>(binary.lines.size() + 1));
  Result<ir::Module> output = spirv::read(binary, failure.test.programs[failure.program].entry);
  if (!output) return "";
  output->subgroup_size = stage.module()->subgroup_size;
  const uint32_t line = first_wrong_line(failure, input, *output);
  return line == 0 ? "" : lines[line - 1];
}

// The last instruction after which the wrong word had changed. A store of what is there already shows once the word
// starts as something else.
std::string in_machine_code(const Failure& failure, const Stage& stage, const std::string& listing) {
  const Mismatch& wrong = *failure.run.mismatch;
  std::string writer;
  for (const uint64_t flipped : {uint64_t{0}, ~uint64_t{0}}) {
    const auto watch = [&](const Launch& launch, Memory& memory, RunOptions options) {
      if (wrong.offset + wrong.size > memory.buffer(wrong.buffer).size()) return Outcome();
      uint8_t* word = &memory.buffer(wrong.buffer)[wrong.offset];
      write_bytes(word, wrong.size, read_bytes(word, wrong.size) ^ flipped);
      uint64_t seen = read_bytes(word, wrong.size);
      Trace trace{[&](std::string_view line) {
        if (std::exchange(seen, read_bytes(word, wrong.size)) != read_bytes(word, wrong.size)) writer = line;
      }};
      options.trace = &trace;
      return stage.run(launch, memory, options);
    };
    if (writer.empty()) rerun(failure, watch);
  }
  return line_quoted_in(writer, listing);
}

}  // namespace

std::string first_wrong_value(const Failure& failure, const ir::Module& input, const Stage& stage,
                              const Verdict& verdict) {
  if (!failure.run.script) return "";
  if (!failure.run.mismatch)
    return line_quoted_in(verdict.message, verdict.explanation.after);  // It says where the run stopped.
  if (!stage.module()) return in_machine_code(failure, stage, verdict.explanation.after);
  return stage.spirv() ? in_spirv(failure, input, stage, verdict.explanation.after)
                       : in_ir(failure, input, *stage.module());
}

}  // namespace lockstep
