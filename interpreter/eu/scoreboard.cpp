// The rules are those that both Mesa and Intel's compiler keep, so whatever one of them relies on is allowed:
// - A general register, s0, sr0 or cr0 is not read before its writer has finished. Float arithmetic reads cr0.
// - It is not written before its writer has finished or its reader has read it, unless both are in one in-order pipe.
// - A unit reads the sources of its out-of-order instructions in their order.
// - A jump that is taken lasts until the in-order pipes are empty. Intel's compiler counts no distance along one.
// - endif and join jump only when all channels have left, so others run next. What was issued under the execution mask
//   is forgotten there: Mesa lets those others use their own part of a register while it is being written.
// - A register may be read while a write is unfinished whose channels have all left by a branch. Intel's compiler
//   follows results only along the ways that a channel can take.
// - Taking a token waits for the instruction that had it.
// - The hardware makes a reader of a flag, an accumulator or a0 wait. From Xe-HPG, another in-order pipe must not
//   overwrite a flag or an accumulator that is being read or written, nor a0 while it is being read. On Xe3 a flag that
//   is being read is safe.
#include "interpreter/eu/scoreboard.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/eu/isa/listing.h"
#include "compiler/eu/isa/xe/pipes.h"
#include "interpreter/eu/alu.h"
#include "interpreter/eu/branches.h"
#include "interpreter/eu/thread.h"

namespace lockstep::simulator {
namespace {

using eu::File;
using Token = eu::Waits::Token;

constexpr size_t most_states = 50'000;                   // Then they are forgotten, to bound the memory.
constexpr uint32_t no_site = ~0U, jump_mark = 1U << 31;  // For `Edge::first`.

bool is_special(File file) { return file == File::flag || file == File::accumulator || file == File::address; }

// Of two instructions that take tokens. All that are not sends go to the math unit.
bool share_unit(const eu::Inst& a, const eu::Inst& b) {
  if (!is_send(a.op) || !is_send(b.op)) return is_send(a.op) == is_send(b.op);
  return a.descriptor.unit() == b.descriptor.unit();
}

bool sends_channels_ahead(const eu::Inst& inst) {
  return has_uip(inst.op) && inst.op != eu::Opcode::if_ && !inst.backward;
}

std::string register_name(const eu::Device& device, File file, uint32_t byte) {
  if (file == File::flag) return fmt::format("f{}", byte / 4);
  return fmt::format("{}{}", eu::prefix_of(file), byte / device.register_bytes);
}

}  // namespace

Scoreboard::Scoreboard(const Executable& executable)
    : executable_(executable), moving_issues_(executable.code.size()), fixed_issues_(executable.code.size()) {
  state_of({});
}

uint32_t Scoreboard::add_issue(uint32_t site, uint32_t first_footprint) {
  const eu::Device& device = executable_.device;
  Issue issue{site, first_footprint, static_cast<uint32_t>(footprints_.size()),
              eu::xe::pipe_of(device, executable_.code[site])};
  constexpr unsigned general_bits = 52;  // The others are one for each file.
  for (const Footprint& footprint : std::span(footprints_).subspan(first_footprint)) {
    uint64_t& hash = footprint.is_written ? issue.written : issue.read;
    if (footprint.file != File::grf) {
      hash |= uint64_t{1} << (general_bits + static_cast<unsigned>(footprint.file));
      continue;
    }
    for (uint32_t at = footprint.begin / device.register_bytes; at * device.register_bytes < footprint.end; ++at)
      hash |= uint64_t{1} << at % general_bits;
  }
  issues_.push_back(issue);
  return static_cast<uint32_t>(issues_.size() - 1);
}

uint32_t Scoreboard::fixed_issue(uint32_t site) {
  if (const std::optional<uint32_t> known = fixed_issues_[site]) return *known;
  const auto first = static_cast<uint32_t>(footprints_.size());
  add_footprints(executable_.device, executable_.code[site], footprints_);
  return fixed_issues_[site].emplace(add_issue(site, first));
}

uint32_t Scoreboard::state_of(const Board& board) {
  const auto [found, is_new] = numbers_.try_emplace(board, static_cast<uint32_t>(states_.size()));
  if (is_new) states_.push_back({&found->first});
  return found->second;
}

void Scoreboard::forget_states() {
  const std::map<Board, uint32_t> boards = std::exchange(numbers_, {});
  const std::vector<State> old = std::exchange(states_, {});
  state_of({});
  for (Cursor& cursor : cursors_) cursor.state = state_of(*old[cursor.state].board);
}

template <class Issuer>
void Scoreboard::follow(Cursor& cursor, uint32_t first, uint32_t end, Issuer issue_all) {
  for (const Edge& edge : states_[cursor.state].edges) {
    if (edge.first != first || edge.end != end) continue;
    cursor.state = edge.state;
    return;
  }
  if (states_.size() > most_states) forget_states();
  Board board = *states_[cursor.state].board;
  issue_all(board);
  const uint32_t next = state_of(board);
  states_[std::exchange(cursor.state, next)].edges.push_back({first, end, next});
}

void Scoreboard::advance(Cursor& cursor, uint32_t end, bool then_jumps) {
  if (cursor.site >= end) return;
  follow(cursor, cursor.site | (then_jumps ? jump_mark : 0), end, [&](Board& board) {
    for (uint32_t site = cursor.site; site < end; ++site) issue(board, fixed_issue(site));
    if (then_jumps) pass_jump(board, executable_.code[end - 1]);
  });
}

void Scoreboard::start(uint32_t thread) {
  if (thread >= cursors_.size()) cursors_.resize(thread + 1);
  cursors_[thread] = {};
}

void Scoreboard::jump(uint32_t thread, uint32_t site, uint32_t target) {
  advance(cursors_[thread], site + 1, true);
  cursors_[thread].site = target;
}

uint32_t Scoreboard::moving_issue(const Thread& thread, const Step& step) {
  std::vector<Moving>& known = moving_issues_[step.site];
  const std::optional<uint32_t> key = footprint_key(thread, step);
  if (const auto found = key ? std::ranges::find(known, key, &Moving::key) : known.end(); found != known.end())
    return found->issue;
  const auto first = static_cast<uint32_t>(footprints_.size());
  add_footprints(thread, step, footprints_);
  const auto found = std::ranges::find_if(known, [&](const Moving& moving) {
    const auto all = footprints_.begin();
    const Issue& issue = issues_[moving.issue];
    return !key && std::equal(all + issue.first, all + issue.end, all + first, footprints_.end());
  });
  if (found == known.end()) return known.emplace_back(Moving{add_issue(step.site, first), key}).issue;
  footprints_.resize(first);
  return found->issue;
}

void Scoreboard::locate(const Thread& thread, const Step& step) {
  Cursor& cursor = cursors_[thread.index];
  advance(cursor, step.site, false);
  const uint32_t number = moving_issue(thread, step);
  follow(cursor, no_site, number, [&](Board& board) { issue(board, number); });
  cursor.site = step.site + 1;
}

void Scoreboard::issue(Board& board, uint32_t number) const {
  const Issue& next = issues_[number];
  const eu::Inst& inst = executable_.code[next.site];
  wait(board, inst);
  follow_channels(board, next.site);
  if (inst.op == eu::Opcode::sync) return;
  for (Unfinished& entry : board) {
    const Issue& earlier = issues_[entry.issue];
    if (((earlier.written & (next.read | next.written)) | (earlier.read & next.written)) != 0) check(entry, next);
  }
  if (next.pipe) {
    wait_for_pipe(board, *next.pipe, eu::xe::depth_of(*next.pipe));
  } else {  // In a loop, one that has no token would pile up.
    std::erase_if(board, [&](const Unfinished& entry) { return entry.issue == number; });
  }
  // A branch has read its flag before the next instruction starts.
  board.push_back({.issue = number, .has_read = is_branch(inst.op)});
}

void Scoreboard::follow_channels(Board& board, uint32_t site) const {
  const eu::Inst& inst = executable_.code[site];
  const uint32_t parking = sends_channels_ahead(inst) ? parking_site(inst, site).value_or(0) : 0;
  for (Unfinished& entry : board) {
    if (site >= entry.wakes_at) entry.wakes_at = 0;
    if (site >= entry.first_parking) entry.first_parking = 0;
    if (entry.wakes_at != 0 || parking == 0 || inst_of(entry).no_mask) continue;
    if (entry.first_parking == 0 || parking < entry.first_parking) entry.first_parking = parking;
    if (inst.predicate == eu::Predicate::none) entry.wakes_at = parking;
  }
}

void Scoreboard::pass_jump(Board& board, const eu::Inst& branch) const {
  const bool changes_channels = branch.op == eu::Opcode::endif || branch.op == eu::Opcode::join;
  std::erase_if(board, [&](const Unfinished& entry) {
    return issues_[entry.issue].pipe || (changes_channels && !inst_of(entry).no_mask);
  });
  // Even with a predicate, such a branch jumps only when no channel is left.
  for (Unfinished& entry : board) {
    if (entry.wakes_at == 0 && sends_channels_ahead(branch)) entry.wakes_at = entry.first_parking;
  }
}

void Scoreboard::wait(Board& board, const eu::Inst& inst) const {
  const eu::Waits waits = inst.waits;
  if (waits.distance != 0) {
    for (const unsigned pipe : SetBits{eu::xe::awaited_pipes(executable_.device, inst)})
      wait_for_pipe(board, static_cast<eu::Pipe>(pipe), waits.distance);
  }
  if (waits.use != Token::none) wait_for_tokens(board, 1U << waits.token, waits.use != Token::sources);
  if (inst.sync == eu::SyncFunction::allrd || inst.sync == eu::SyncFunction::allwr) {
    const uint32_t tokens = inst.src[0].file == File::null ? ~0U : static_cast<uint32_t>(inst.src[0].bits);
    wait_for_tokens(board, tokens, inst.sync == eu::SyncFunction::allwr);
  }
}

void Scoreboard::wait_for_pipe(Board& board, eu::Pipe pipe, unsigned distance) const {
  unsigned seen = 0;
  for (size_t i = board.size(); i-- > 0;) {
    if (issues_[board[i].issue].pipe == pipe && ++seen >= distance)
      board.erase(board.begin() + static_cast<ptrdiff_t>(i));
  }
}

void Scoreboard::wait_for_tokens(Board& board, uint32_t tokens, bool for_results) const {
  for (size_t i = board.size(); i-- > 0;) {
    const eu::Inst& holder = inst_of(board[i]);
    if (issues_[board[i].issue].pipe || holder.waits.use != Token::taken || (tokens >> holder.waits.token & 1) == 0)
      continue;
    for (Unfinished& entry : std::span(board).first(i + 1))
      entry.has_read |= !issues_[entry.issue].pipe && share_unit(inst_of(entry), holder);
    if (for_results) board.erase(board.begin() + static_cast<ptrdiff_t>(i));
  }
  std::erase_if(board, [&](const Unfinished& entry) {
    return entry.has_read && !issues_[entry.issue].pipe && issues_[entry.issue].written == 0;
  });
}

void Scoreboard::check(Unfinished& entry, const Issue& next) const {
  const Issue& earlier = issues_[entry.issue];
  const bool are_in_pipes = earlier.pipe && next.pipe, is_in_order = are_in_pipes && earlier.pipe == next.pipe;
  const bool reads_in_order =
      is_in_order || (!earlier.pipe && !next.pipe && share_unit(inst_of(entry), executable_.code[next.site]));
  const bool has_other_channels = entry.wakes_at != 0 && !executable_.code[next.site].no_mask;
  // An instruction's reads come before its writes among its footprints.
  for (const Footprint& now : std::span(footprints_).first(next.end).subspan(next.first)) {
    for (const Footprint& old : std::span(footprints_).first(earlier.end).subspan(earlier.first)) {
      if ((!now.is_written && (!old.is_written || has_other_channels)) || !old.overlaps(now)) continue;
      bool conflicts = old.is_written ? !now.is_written || !is_in_order : !entry.has_read && !reads_in_order;
      if (is_special(now.file)) {
        entry.has_set_special |= !now.is_written;
        const bool is_settled = old.is_written
                                    ? entry.has_set_special || now.file == File::address
                                    : now.file == File::flag && executable_.device.generation >= eu::Generation::xe3;
        conflicts &= are_in_pipes && !is_settled;
      }
      if (conflicts) report(earlier, old, next, now);
    }
  }
}

void Scoreboard::report(const Issue& earlier, const Footprint& old, const Issue& later, const Footprint& now) const {
  const auto noun = [](const Footprint& footprint) { return footprint.is_written ? "write" : "read"; };
  throw StopRun(Status::invalid,
                fmt::format("a {} does not wait for an earlier {}, at {}, after {}, in {}", noun(now), noun(old),
                            executable_.describe(later.site), executable_.describe(earlier.site),
                            register_name(executable_.device, now.file, std::max(now.begin, old.begin))));
}

const Step* run_locate(Thread& thread, const Step* step) {
  thread.dispatch.scoreboard->locate(thread, *step);
  return step + 1;
}

}  // namespace lockstep::simulator
