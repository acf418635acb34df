// Building vectors and aggregates, and taking them apart.
#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

Type part_type(Body& body, Type whole, uint32_t index) {
  if (whole.components == 1 || index >= body.types.length(whole)) reject("a composite has no such part");
  return body.types.element(whole, index);
}

Value read_construct(Body& body, Instruction in) {
  const Type type = body.result_type(in);
  std::vector<Src> parts;
  for (uint32_t i = 3; i < in.size(); ++i) {
    if (type.is_aggregate()) {
      parts.emplace_back(body.coerce(body.value(in[i]), part_type(body, type, i - 3)));
      continue;
    }
    const Value part = body.number(in[i]);
    for (unsigned c = 0; c < body.fn.type(part).components; ++c) parts.push_back(Src(part).channel(c));
  }
  if (type.is_none() || parts.size() != body.types.length(type)) reject("a composite has the wrong number of parts");
  return body.b.emit({.op = type.is_aggregate() ? Op::construct : Op::vec, .type = type}, parts);
}

Value read_replication(Body& body, Instruction in) {
  const Type type = body.result_type(in);
  if (body.types.length(type) > UINT16_MAX) unsupported("a composite of more than 65535 parts");
  if (body.types.length(type) == 0) return body.b.construct(type, std::vector<Value>());
  const Value part = body.coerce(body.value(in[3]), part_type(body, type, 0));
  return body.b.construct(type, std::vector<Value>(body.types.length(type), part));
}

Value extract(Body& body, Value whole, uint32_t index) {
  part_type(body, body.fn.type(whole), index);
  return body.b.extract(whole, index);
}

Value insert(Body& body, Value whole, Value element, std::span<const uint32_t> path) {
  if (path.empty()) return element;
  const Type type = part_type(body, body.fn.type(whole), path[0]);
  if (path.size() > 1) element = insert(body, extract(body, whole, path[0]), element, path.subspan(1));
  return body.b.insert(whole, body.coerce(element, type), path[0]);
}

Value read_shuffle(Body& body, Instruction in) {
  const Type type = body.numeric_result(in);
  const Value first = body.number(in[3]), second = body.number(in[4]);
  const unsigned split = body.fn.type(first).components;
  std::array<Src, ir::max_components> parts;
  for (unsigned i = 0; i < type.components; ++i) {
    const uint32_t from = in[5 + i];
    if (from == UINT32_MAX) {
      parts[i] = body.fn.undef(type.scalar());
    } else if (from < split + body.fn.type(second).components) {
      parts[i] = from < split ? Src(first).channel(from) : Src(second).channel(from - split);
    } else {
      reject("a shuffle has no such component");
    }
  }
  Src swizzled(parts[0].value);
  for (unsigned i = 0; i < type.components; ++i) {
    if (parts[i].value != swizzled.value) return body.b.vec({parts.data(), type.components});
    swizzled.set_component(i, parts[i].component(0));
  }
  return body.b.read(swizzled, type.components);
}

}  // namespace

bool read_composite(Body& body, Instruction in) {
  Value result = Value::none;
  switch (in.op()) {
    case spv::Op::OpCompositeConstruct: result = read_construct(body, in); break;
    case spv::Op::OpVectorShuffle: result = read_shuffle(body, in); break;
    case spv::Op::OpCopyLogical: result = body.value(in[3]); break;  // A value has no layout.
    case spv::Op::OpCompositeExtract:
      result = body.value(in[3]);
      for (uint32_t i = 4; i < in.size(); ++i) result = extract(body, result, in[i]);
      result = body.coerce(result, body.result_type(in));
      break;
    case spv::Op::OpCompositeInsert: {
      const Value element = body.value(in[3]), whole = body.value(in[4]);
      result = insert(body, whole, element, in.words().subspan(5));
      break;
    }
    default:
      if (in.op() != recent::OpCompositeConstructReplicateEXT) return false;
      result = read_replication(body, in);
  }
  body.define(in, result);
  return true;
}

}  // namespace lockstep::spirv::reading
