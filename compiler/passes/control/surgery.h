// Rearranges control flow without regard for SSA. While a surgery is open the function has no phis: what they carried
// is in temporary registers. Closing it builds phis anew, wherever a definition no longer dominates its uses too.
//
// A piece is an arm that belongs to no node: code that has been cut out and must be put back or discarded. Nodes and
// instructions keep their ids as they move; blocks do not.
#pragma once

#include <span>

#include "compiler/analysis/analyses.h"
#include "compiler/ir/builder.h"

namespace lockstep::passes {

// The ids of a copy, by those of the original. It is as large as the function, so a pass keeps one for all its copies.
struct CloneMap {
  Arena<ir::Value, ir::Value> values;
  Arena<ir::Node, ir::Node> nodes;
  Arena<ir::Arm, ir::Arm> arms;
  Arena<ir::Reg, ir::Reg> regs;
};

class Surgery {
 public:
  Surgery(ir::Module& in_module, ir::Function& in_function);
  void close();

  ir::Builder at(ir::Cursor cursor) { return {module, fn, cursor}; }
  ir::Builder at_start(ir::Arm arm) { return at({fn[arm].first, fn[fn[arm].first].first}); }
  ir::Builder at_end(ir::Arm arm) { return at(ir::before_terminator(fn, fn[arm].last)); }
  ir::Reg temporary(ir::Type type) { return fn.regs.add({type}); }

  // Routes through temporaries what is defined inside one of these nodes and used outside it, so that the inside can
  // be cloned. None of them contains another.
  void seal(std::span<const ir::Node> nodes);

  // Each of these gives a piece.
  ir::Arm cut(ir::Cursor from);  // To the end of the arm.
  ir::Arm cut(ir::Arm arm) { return cut({fn[arm].first, fn[fn[arm].first].first}); }
  ir::Arm cut_after(ir::Node node) { return cut({fn[node].after, fn[fn[node].after].first}); }
  // `source` may be another function, also under surgery, whose parameters are in the map.
  ir::Arm clone(const ir::Function& source, ir::Arm arm, CloneMap& map);

  // Each of these uses up a piece. What would follow a jump is discarded.
  void append(ir::Arm to, ir::Arm piece);
  void splice(ir::Cursor at, ir::Arm piece);
  void replace(ir::Node node, ir::Arm piece);
  void discard(ir::Arm piece);

  ir::Module& module;
  ir::Function& fn;

 private:
  class Demotion;

  ir::Arm new_piece();
  void adopt(ir::Arm arm, ir::Block first);
  void clone_into(ir::Arm to, const ir::Function& source, ir::Arm arm, CloneMap& map);
  void discard_arms(ir::Node node);
  void repair(analysis::Analyses& analyses);

  uint32_t first_temporary_;
};

bool is_empty(const ir::Function& fn, ir::Arm arm);

}  // namespace lockstep::passes
