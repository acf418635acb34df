// Makes the two features that a test aims at meet: a statement of the one, and then a statement of the other that is
// handed the first one's result as an operand.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/memory.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

bool work_on_type(Context& c, Facet facet) {
  const Type type = facet == Facet::vectors ? some_numeric(c).vector(some_width(c)) : type_of(facet);
  if (!type.is_bool() && !c.profile.has_type(type.scalar())) return false;
  c.offer(expression(c, type, 0));
  return true;
}

bool divide(Context& c) {
  const Op op = op_between(c.random, Op::udiv, Op::imod);
  const Type type = some_integer(c);
  if (c.profile.avoids(op) || !suits(c, op, type)) return false;
  c.offer(apply(c, op, {varying(c, type, 0), operand(c, type, 0)}));
  return true;
}

bool pick_component(Context& c) {
  const Type type = some_numeric(c).vector(some_width(c));
  const Value vector = varying(c, type, 0);
  c.offer(dynamic_component(c, vector, index_below(c, type.components)));
  return true;
}

bool pass_through_memory(Context& c, Facet facet) {
  Type type = facet == Facet::shared_memory ? some_numeric(c).scalar() : some_aggregate(c, 4);
  if (facet == Facet::dynamic_indices) {
    const uint32_t length = c.random.between(2, 4);
    type = c.module.types.array(some_numeric(c).scalar(), length);
  }
  ir::Space space = facet == Facet::private_variables ? ir::Space::private_ : ir::Space::function;
  if (facet == Facet::shared_memory) space = ir::Space::shared;
  const Object object =
      facet == Facet::addresses ? Object{add_field(c, RecordKind::addressed, type)} : new_variable(c, type, space);
  if (facet == Facet::addresses || c.random.percent(40)) overwrite(c, some_part(c, object_pointer(c, object)));
  c.offer(load_stored(c, some_part(c, object_pointer(c, object))));
  return true;
}

bool exercise(Context& c, Facet facet, uint32_t room) {
  if (!c.profile.features.has_all(features_behind(facet))) return false;
  if (facet <= Facet::vectors) return work_on_type(c, facet);
  switch (facet) {
    case Facet::divisions: return divide(c);
    case Facet::dynamic_components: return pick_component(c);
    case Facet::aggregates: return reshape_aggregate(c, room);
    case Facet::matrices:
      return c.frame->handed != Value::none && c.random.percent(50) ? matrix_operation(c, room)
                                                                    : reshape_aggregate(c, room);
    case Facet::pointers: return derive_pointer(c, room);
    case Facet::atomics: return own_atomic(c, room);
    case Facet::subgroups: return subgroup_operation(c, room);
    case Facet::derivatives: return derivative(c, room);
    case Facet::images: return texture_lookup(c, room);
    case Facet::calls: return call(c, room);
    case Facet::ifs: return diamond(c, room);
    case Facet::switches: return multiway_branch(c, room);
    case Facet::loops: return loop(c, room);
    default: return pass_through_memory(c, facet);
  }
}

}  // namespace

bool any_feature(Context& c) {
  std::vector<Facet> facets;
  for (unsigned i = index_of(Facet::divisions); i < index_of(Facet::ifs); ++i) {
    const auto facet = static_cast<Facet>(i);
    const bool has_effects = facet != Facet::divisions && facet != Facet::subgroups;
    if (!c.profile.features.has_all(features_behind(facet)) || (has_effects && c.scope().quiet)) continue;
    // Which lanes take part in such an operation depends on the control flow around it.
    facets.insert(facets.end(), facet == Facet::subgroups ? 6 : 1, facet);
  }
  return exercise(c, c.random.pick(facets), odds::program::least_room_to_nest);
}

bool meeting(Context& c, uint32_t room) {
  FacetPair pair = c.profile.aim.pair;
  Frame& frame = *c.frame;
  if (pair.from == Facet::count || c.scope().quiet || frame.favoured != 0) return false;
  if (c.meetings++ % 2 == 1) std::swap(pair.from, pair.to);
  const uint32_t size = std::min(room, odds::program::most_meeting_size);
  const size_t known = frame.pool.size();
  frame.favoured = bit_of(pair.from) | bit_of(pair.to);
  const bool has_begun = exercise(c, pair.from, size);
  if (has_begun) {
    // A statement that gives no value has left its work in the checksum.
    frame.handed = frame.pool.size() > known ? frame.pool.back() : read(c, frame.checksum);
    exercise(c, pair.to, size);
  }
  frame.handed = Value::none;
  frame.favoured = 0;
  return has_begun;
}

}  // namespace lockstep::gen
