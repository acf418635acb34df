// The validator's rules for stages, inputs, outputs and images.
#include <algorithm>

#include "compiler/ir/graphics.h"
#include "compiler/ir/restrictions.h"

namespace lockstep::ir {
namespace {

constexpr const char* misfit = "the types do not fit the operation";

bool is_words(Type type) { return type.is_numeric() && type.bits == 32 && type.components <= 4; }

bool fits_location(uint64_t slot, Type type) {
  return is_words(type) && slot < Slots::count && slot % 4 + type.components <= 4;
}

bool belongs_to_stage(Op op, ShaderStage stage) {
  if (op == Op::barrier || (op >= Op::workgroup_id && op <= Op::subgroup_id) || op == Op::num_subgroups) {
    return stage == ShaderStage::compute;
  }
  if (is_vertex_value(op)) return stage == ShaderStage::vertex;
  if (op == Op::load_input || op == Op::store_output) return stage != ShaderStage::compute;
  return !is_fragment_only(op) || stage == ShaderStage::fragment;
}

bool are_gradients(Type along_x, Type along_y, Type coordinate) {
  const bool skips_layer = coordinate.components > 1 && along_x == coordinate.vector(coordinate.components - 1U);
  return along_x == along_y && along_x.components <= 3 && (along_x == coordinate || skips_layer);
}

const char* check_image_type(ImageType image, ShaderStage stage) {
  if (image.is_cube && image.dimensions != 2) return "a cube has two dimensions";
  if (image.is_layered && image.dimensions != 1 && image.dimensions != 2) return "only 1D and 2D images have layers";
  const bool is_flat = image.dimensions == 2 && !image.is_cube && !image.is_layered;
  if (image.kind == ImageType::Kind::attachment && (!is_flat || stage != ShaderStage::fragment))
    return "an input attachment is a 2D image of a fragment shader";
  return nullptr;
}

class GraphicsChecker {
 public:
  GraphicsChecker(const Module& module, const Function& fn, Value id)
      : module_(module), fn_(fn), id_(id), instr_(fn[id]), type_(instr_.type) {}

  bool fits() const {
    const Op op = instr_.op;
    if (is_image_access(op)) return image_access();
    if (is_derivative(op)) return type_.scalar() == f32 && src(0) == type_;
    if (op >= Op::interpolate_at_centroid) return varying();
    if (op == Op::discard || op == Op::demote) return type_.is_none();
    if (op == Op::front_facing || op == Op::is_helper) return type_ == b1;
    return type_ == (op == Op::frag_coord ? f32.vector(4) : op == Op::sample_position ? f32.vector(2) : u32);
  }

 private:
  Type src(unsigned i) const { return fn_.type(fn_.operand(id_, i)); }
  bool is_handle(unsigned i) const { return src(i) == u32 || (src(i).is_pointer() && src(i).space == Space::opaque); }

  bool varying() const {
    const Op op = instr_.op;
    if (op == Op::store_output) return type_.is_none() && fits_location(instr_.imm, src(0));
    const Type last = instr_.num_srcs == 0 ? no_type : src(instr_.num_srcs - 1U);
    if ((op == Op::interpolate_at_sample || op == Op::input_at_sample) && last != u32) return false;
    if ((op == Op::interpolate_at_offset || op == Op::input_at_offset) && last != f32.vector(2)) return false;
    if (op < Op::load_input) {
      return src(0).space == Space::input && module_.types.pointee(src(0)) == type_ && type_.scalar() == f32;
    }
    const bool is_moved =
        module_.stage == ShaderStage::vertex || instr_.mode == static_cast<uint8_t>(Interpolation::flat);
    return instr_.imm < Slots::user && fits_location(instr_.imm, type_) &&
           instr_.mode <= static_cast<uint8_t>(Interpolation::flat) && (is_moved || type_.is_float());
  }

  bool image_access() const {
    const Op op = instr_.op;
    const ImageOperands at(op, instr_.num_srcs);
    if (at.count != instr_.num_srcs || !is_handle(0) || instr_.imm >= 1U << 12) return false;
    const auto is = [&](unsigned i, Type wanted) { return i == ImageOperands::absent || src(i) == wanted; };
    const bool filters = at.sampler != ImageOperands::absent;
    const Type scalar = filters ? f32 : u32;
    if ((filters && !is_handle(at.sampler)) || !is(at.level, scalar) || !is(at.reference, f32)) return false;
    if (instr_.mode > (op == Op::gather ? 3 : 0)) return false;
    if (op == Op::image_size) return type_.scalar() == u32 && type_.components <= 3;
    if (op == Op::image_levels) return type_ == u32;
    if (op == Op::attachment_load) return is_words(type_) && type_.components == 4;

    const Type coordinate = src(at.coordinate);
    if (coordinate.scalar() != scalar || coordinate.components > (filters ? 4 : 3)) return false;
    if (op == Op::sample_grad && !are_gradients(src(at.gradient), src(at.gradient + 1), coordinate)) return false;
    if (op == Op::gather && coordinate.components < 2) return false;
    if (op == Op::image_atomic) return type_ == u32 && src(at.data) == u32 && src(at.count - 1) == u32 && combines();
    if (op == Op::image_store) return type_.is_none() && is_words(src(at.data)) && src(at.data).components == 4;
    if (at.reference != ImageOperands::absent) return type_ == f32.vector(op == Op::gather ? 4 : 1);
    return is_words(type_) && type_.components == 4;
  }

  bool combines() const {
    constexpr std::array known{Op::mov,  Op::iadd, Op::isub, Op::imin, Op::imax,
                               Op::umin, Op::umax, Op::iand, Op::ior,  Op::ixor};
    return instr_.num_srcs == 4 || std::find(known.begin(), known.end(), instr_.combine) != known.end();
  }

  const Module& module_;
  const Function& fn_;
  Value id_;
  const Instr& instr_;
  Type type_;
};

}  // namespace

const char* check_graphics(const Module& module, const Function& fn, Value id) {
  if (!belongs_to_stage(fn.op(id), module.stage)) return "it does not belong in this stage";
  return !is_graphics(fn.op(id)) || GraphicsChecker(module, fn, id).fits() ? nullptr : misfit;
}

const char* check_graphics(const Module& module, const VariableData& variable) {
  if (variable.type.is_none()) return nullptr;
  const bool is_compute = module.stage == ShaderStage::compute;
  if (variable.space == Space::shared && !is_compute) return "only a compute shader has shared memory";
  if (variable.space == Space::opaque) {
    const bool fits =
        variable.type == u32 && variable.image.kind != ImageType::Kind::none && variable.image.dimensions <= 3;
    return fits ? check_image_type(variable.image, module.stage)
                : "an opaque variable is a u32 that says what kind of image or sampler it is";
  }
  if (variable.space != Space::input && variable.space != Space::output) return nullptr;
  if (is_compute) return "a compute shader has no inputs or outputs";
  const bool is_input = variable.space == Space::input;
  const uint64_t end = uint64_t{variable.slot} / 4 + locations_taken(module.types, variable.type);
  if (4 * end > (is_input ? Slots::user : Slots::count)) return "an input or an output lies beyond the last location";
  if (variable.slot == Slots::clip_distance && 4 * end > Slots::cull_distance) return "more than 8 clip distances";
  const bool interpolates =
      is_input && module.stage == ShaderStage::fragment && variable.interpolation != Interpolation::flat;
  for (const Varying& part : varyings_of(module.types, variable)) {
    if (!fits_location(part.slot, part.type))
      return "an input or an output is not 32-bit numbers within their locations";
    if (interpolates && !part.type.is_float()) return "an input that holds integers must be flat";
  }
  return nullptr;
}

}  // namespace lockstep::ir
