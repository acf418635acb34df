#include "compiler/spirv/read/translation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "compiler/spirv/libclc.h"
#include "compiler/spirv/read/flow.h"
#include "compiler/spirv/read/instructions.h"
#include "support/files.h"

namespace lockstep::spirv::reading {
namespace {

const Index& library_index() {
  static const std::vector<uint32_t> words = [] {
    const std::string bytes = read_file(find_libclc().or_throw()).or_throw();
    std::vector<uint32_t> read(bytes.size() / 4);
    std::memcpy(read.data(), bytes.data(), read.size() * 4);
    return read;
  }();
  static uint32_t position = 0;
  static const Index index(words, position);
  return index;
}

// "_Z3sinf" gives "sin".
std::string_view plain_name(std::string_view name) {
  if (!name.starts_with("_Z")) return name;
  size_t at = 2, length = 0;
  while (at < name.size() && name[at] >= '0' && name[at] <= '9') length = length * 10 + (name[at++] - '0');
  return length ? name.substr(at, length) : name;
}

}  // namespace

Translation::Translation(const Binary& source, const EntryPoint& wanted, uint32_t& at)
    : binary(source),
      entry(wanted),
      position(at),
      index(source.words, at),
      user(index, module, wanted.specializations) {}

Translation::Callee Translation::callee(Declarations& unit, Id id, ir::FunctionId caller,
                                        std::vector<ir::Type> parameters) {
  const bool is_imported = unit.index.function(id).block_count == 0;
  if (is_imported) {
    unsupported(fmt::format("the function '{}', which has no body", plain_name(unit.index.linkage_name(id))));
  }
  auto function = static_cast<ir::FunctionId>(unit.slot(id).declared);
  if (!parameters.empty()) {
    const auto is_it = [&](const Callee& one) { return one.id == id && one.parameters == parameters; };
    const auto found = std::find_if(queue_.begin(), queue_.end(), is_it);
    function = found == queue_.end() ? ir::FunctionId::none : found->function;
  }
  if (function == ir::FunctionId::none) {
    function = module.functions.add({});
    module.functions[function].name = plain_name(unit.index.linkage_name(id));
    if (parameters.empty()) unit.slot(id).declared = index_of(function);
    queue_.push_back({&unit, id, function, parameters});
  }
  if (caller != ir::FunctionId::none) note_call(caller, function);
  return {&unit, id, function, std::move(parameters)};
}

Translation::Callee Translation::library_callee(std::string_view mangled_name, ir::FunctionId caller) {
  if (!library_) library_.emplace(library_index(), module, std::span<const Specialization>());
  const Id id = library_->index.exported(mangled_name);
  if (id == 0)
    unsupported(fmt::format("the built-in '{}' ({}), which libclc lacks", plain_name(mangled_name), mangled_name));
  return callee(*library_, id, caller);
}

void Translation::translate_callees() {
  for (size_t i = 0; i < queue_.size(); ++i) {
    const Callee next = queue_[i];
    const auto translate = [&](bool (*read_blocks)(Body&, const Graph&)) {
      Body body(*this, *next.unit, next.function);
      body.move_to(next.unit->index.position(next.id));
      const Graph graph(next.unit->index, next.id);
      const uint32_t length = graph[graph.size() - 1].position - graph[0].position + 32;  // Roughly.
      body.fn.instrs.reserve(length);
      body.fn.pool.reserve(size_t{length} * 2);
      read_signature(body, next);
      if (next.function == module.entry) initialize_variables(body);
      if (!read_blocks(body, graph)) return false;
      body.finish();
      return true;
    };
    if (index.is_kernel || !translate(read_as_tree)) translate(read_as_region);
  }
  refuse_recursion();
}

// Whatever is left after functions that nobody calls are removed, over and over, is on a cycle or called from one.
void Translation::refuse_recursion() const {
  Arena<ir::FunctionId, uint32_t> callers(module.functions.size());
  Arena<ir::FunctionId, std::vector<ir::FunctionId>> callees(module.functions.size());
  for (const Call& call : calls_) {
    ++callers[call.to];
    callees[call.from].push_back(call.to);
  }
  std::vector<ir::FunctionId> uncalled;
  if (callers[module.entry] == 0) uncalled.push_back(module.entry);
  for (size_t i = 0; i < uncalled.size(); ++i) {
    for (const ir::FunctionId called : callees[uncalled[i]]) {
      if (--callers[called] == 0) uncalled.push_back(called);
    }
  }
  for (const Callee& one : queue_) {
    if (callers[one.function] == 0) continue;
    position = one.unit == &user ? index.position(one.id) : 0;
    reject(fmt::format("the function '{}' is called recursively", module.functions[one.function].name));
  }
}

}  // namespace lockstep::spirv::reading
