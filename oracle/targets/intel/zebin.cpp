#include "oracle/targets/intel/zebin.h"

#include <elf.h>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

namespace lockstep::intel {
namespace {

using Kind = PayloadArgument::Kind;
using View = std::span<const uint8_t>;

constexpr uint16_t intel_graphics_machine = 205;
constexpr uint32_t payload_bytes = 4096 - 7 * 32;  // What r0 and the local ids leave of the registers.
constexpr uint32_t most_scratch_bytes = 2 << 20, most_private_bytes = 1 << 20;
constexpr uint32_t eu_register_bytes = 64, most_registers = 256;  // At most.
constexpr uint32_t most_arguments = 4096, last_surface = 239;
constexpr size_t longest_name = 4096;
constexpr std::array<std::string_view, 2> constant_sections{".data.const", ".data.const.string"};

constexpr std::array<std::pair<std::string_view, Kind>, 12> argument_kinds{{
    {"arg_byvalue", Kind::value},
    {"buffer_address", Kind::address},
    {"buffer_offset", Kind::surface_offset},
    {"global_id_offset", Kind::global_offset},
    {"local_size", Kind::local_size},
    {"enqueued_local_size", Kind::local_size},
    {"global_size", Kind::global_size},
    {"group_count", Kind::group_count},
    {"work_dimensions", Kind::dimensions},
    {"private_base_stateless", Kind::private_address},
    {"const_base", Kind::constants_address},
    {"implicit_arg_buffer", Kind::implicit_arguments},
}};

View part_of(View bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) reject(fmt::format("{} is cut short", what));
  return bytes.subspan(offset, size);
}

template <class T>
T entry_of(View table, uint64_t index, std::string_view what) {
  T entry;
  std::memcpy(&entry, part_of(table, index * sizeof entry, sizeof entry, what).data(), sizeof entry);
  return entry;
}

std::string_view text_of(View bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

std::string_view string_at(View table, uint32_t offset) {
  const std::string_view rest = text_of(table).substr(std::min<size_t>(offset, table.size()), longest_name);
  if (rest.find('\0') == rest.npos) reject("a name has no end");
  return rest.substr(0, rest.find('\0'));
}

class Elf {
 public:
  struct Section {
    Elf64_Shdr header{};
    View bytes;
    std::string_view name;
  };

  explicit Elf(View file) {
    const auto header = entry_of<Elf64_Ehdr>(file, 0, "the ELF header");
    if (!text_of(file).starts_with(ELFMAG "\2\1") || header.e_machine != intel_graphics_machine ||
        header.e_shentsize != sizeof(Elf64_Shdr)) {
      reject("it is not a 64-bit ELF file for Intel's graphics");
    }
    const View table = part_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), "the table of sections");
    uint64_t total = 0;
    for (uint32_t i = 0; i < header.e_shnum; ++i) {
      const auto one = entry_of<Elf64_Shdr>(table, i, "the table of sections");
      sections_.push_back(
          {one, one.sh_type == SHT_NOBITS ? View() : part_of(file, one.sh_offset, one.sh_size, "a section")});
      // Otherwise a small file could ask for its contents to be copied thousands of times.
      if ((total += sections_.back().bytes.size()) > file.size()) reject("sections overlap");
    }
    for (Section& one : sections_) {
      one.name = string_at(at(header.e_shstrndx).bytes, one.header.sh_name);
      by_name_.emplace(one.name, &one);
    }
    const Section* symbols = named(".symtab");
    for (size_t i = 0; symbols && i < symbols->bytes.size() / sizeof(Elf64_Sym); ++i) {
      const auto one = entry_of<Elf64_Sym>(symbols->bytes, i, "the table of symbols");
      symbols_.emplace_back(string_at(at(symbols->header.sh_link).bytes, one.st_name), one);
      if (ELF64_ST_TYPE(one.st_info) != STT_FUNC) continue;
      uint64_t& end = ends_of_code_[&at(one.st_shndx)];
      end = std::max(end, one.st_value + one.st_size);
    }
  }
  Elf(const Elf&) = delete;
  Elf& operator=(const Elf&) = delete;

  const Section& at(size_t index) const {
    if (index >= sections_.size()) reject(fmt::format("there is no section {}", index));
    return sections_[index];
  }
  const Section* named(std::string_view name) const { return by_name_.contains(name) ? by_name_.at(name) : nullptr; }

  const std::pair<std::string_view, Elf64_Sym>& symbol(size_t index) const {
    if (index >= symbols_.size()) reject(fmt::format("there is no symbol {}", index));
    return symbols_[index];
  }

  // The kernel and the functions that it calls, without the padding that follows them in their section.
  View code_of(const std::string& kernel) const {
    const Section* text = named(".text." + kernel);
    if (!text || !ends_of_code_.contains(text)) reject("its code is missing");
    return part_of(text->bytes, 0, ends_of_code_.at(text), "its code");
  }

 private:
  std::vector<Section> sections_;
  std::map<std::string_view, const Section*> by_name_;
  std::vector<std::pair<std::string_view, Elf64_Sym>> symbols_;
  std::map<const Section*, uint64_t> ends_of_code_;
};

// 0 if it is absent.
uint32_t number(const YAML::Node& map, const char* key, uint32_t most) {
  const YAML::Node node = map[key];
  const int64_t value = node ? node.as<int64_t>() : 0;
  if (value < 0 || value > most) reject(fmt::format("{} is {}, and may be at most {}", key, value, most));
  return static_cast<uint32_t>(value);
}

std::string word(const YAML::Node& map, const char* key) {
  return map[key].as<std::string>("").substr(0, longest_name);
}

YAML::Node list(const YAML::Node& map, const char* key) {
  const YAML::Node node = map[key];
  if (!node) return YAML::Node(YAML::NodeType::Sequence);
  if (!node.IsSequence() || node.size() > most_arguments)
    reject(fmt::format("{} is not a list of a sensible length", key));
  return node;
}

void read_argument(const YAML::Node& entry, ZebinKernel& kernel) {
  PayloadArgument argument{
      .offset = number(entry, "offset", payload_bytes),
      .size = number(entry, "size", payload_bytes),
      .index = number(entry, "arg_index", most_arguments),
      .source_offset = number(entry, "source_offset", 1 << 20),
      .alignment = entry["slm_alignment"] ? std::max(1U, number(entry, "slm_alignment", 1024)) : 16};
  if (argument.offset + argument.size > payload_bytes) reject("an argument lies outside the registers");
  const std::string type = word(entry, "arg_type"), mode = word(entry, "addrmode"), space = word(entry, "addrspace");
  const auto known =
      std::find_if(argument_kinds.begin(), argument_kinds.end(), [&](auto one) { return one.first == type; });
  if (known != argument_kinds.end()) {
    const bool is_constants = known->second == Kind::constants_address;
    argument.kind = is_constants && mode == "bindless" ? Kind::constants_surface : known->second;
    if (is_constants && entry["bti_value"].as<int>(-1) >= 0)
      kernel.constants_index = number(entry, "bti_value", last_surface);
  } else if (type == "arg_bypointer" && space != "image" && space != "sampler") {
    argument.kind = mode == "slm" ? Kind::shared_offset : mode == "bindless" ? Kind::surface : Kind::address;
  } else {
    kernel.lacks = fmt::format("an argument of the kind {}", space.empty() ? type : space);
    return;
  }
  kernel.arguments.push_back(argument);
}

void read_thread_needs(const YAML::Node& entry, ZebinKernel& kernel) {
  for (const YAML::Node& argument : list(entry, "per_thread_payload_arguments")) {
    if (word(argument, "arg_type") != "local_id") kernel.lacks = "the thread argument " + word(argument, "arg_type");
    kernel.local_id_bytes = number(argument, "size", 3 * eu_register_bytes);
  }
  for (const YAML::Node& buffer : list(entry, "per_thread_memory_buffers")) {
    const uint32_t slot = number(buffer, "slot", 1);
    if (word(buffer, "type") == "global") {
      kernel.private_bytes = number(buffer, "size", most_private_bytes);
    } else if (word(buffer, "type") == "scratch" && kernel.scratch_bytes[slot] == 0) {
      kernel.scratch_bytes[slot] = number(buffer, "size", most_scratch_bytes);
    } else {
      kernel.lacks = "a further buffer for each thread, of the type " + word(buffer, "type");
    }
  }
}

// Arrays of bytes have a section of their own, which we place after the other constants.
std::optional<uint64_t> start_among_constants(const Elf& elf, std::string_view section) {
  if (section == constant_sections[0]) return 0;
  if (section != constant_sections[1]) return std::nullopt;
  const Elf::Section* first = elf.named(constant_sections[0]);
  return first ? (first->bytes.size() / 256 + 1) * 256 : 0;
}

Bytes constants_of(const Elf& elf) {
  Bytes constants;
  for (const std::string_view name : constant_sections) {
    const Elf::Section* section = elf.named(name);
    if (!section) continue;
    constants.resize(start_among_constants(elf, name).value_or(0));
    constants.insert(constants.end(), section->bytes.begin(), section->bytes.end());
  }
  return constants;
}

void read_relocations(const Elf& elf, ZebinKernel& kernel) {
  constexpr uint32_t whole = 1, high_half = 3;  // And the low half between them.
  if (elf.named(".rela.text." + kernel.name)) kernel.lacks = "relocations with addends";
  const Elf::Section* table = elf.named(".rel.text." + kernel.name);
  for (size_t i = 0; table && i < table->bytes.size() / sizeof(Elf64_Rel); ++i) {
    const auto entry = entry_of<Elf64_Rel>(table->bytes, i, "a relocation");
    const auto& [name, symbol] = elf.symbol(ELF64_R_SYM(entry.r_info));
    const uint64_t type = ELF64_R_TYPE(entry.r_info);
    if (const bool is_own = name == "__INTEL_PER_THREAD_OFF";
        is_own || name == "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0") {
      part_of(kernel.code, entry.r_offset, 4, "the place of a relocation");
      using enum Relocation::Kind;
      kernel.relocations.push_back(
          {.offset = entry.r_offset, .size = 4, .kind = is_own ? own_payload : common_payload});
      continue;
    }
    const std::optional<uint64_t> start = start_among_constants(elf, elf.at(symbol.st_shndx).name);
    if (type < whole || type > high_half || !start) {
      kernel.lacks = fmt::format("the address of '{}', which is not a constant", name);
      continue;
    }
    const Relocation relocation{entry.r_offset, *start + symbol.st_value, type == whole ? uint8_t{8} : uint8_t{4},
                                type == high_half ? uint8_t{32} : uint8_t{0}};
    part_of(kernel.code, relocation.offset, relocation.size, "the place of a relocation");
    part_of(elf.at(symbol.st_shndx).bytes, symbol.st_value, 0, "the section of constants");
    kernel.relocations.push_back(relocation);
  }
}

ZebinKernel read_kernel(const Elf& elf, const YAML::Node& entry) {
  ZebinKernel kernel{.name = word(entry, "name")};
  const View code = elf.code_of(kernel.name);
  kernel.code.assign(code.begin(), code.end());
  const YAML::Node environment = entry["execution_env"];
  kernel.simd = number(environment, "simd_size", 32);
  if (kernel.simd != 8 && kernel.simd != 16 && kernel.simd != 32) kernel.lacks = fmt::format("SIMD{}", kernel.simd);
  kernel.has_stack_calls = environment["has_stack_calls"].as<bool>(false);
  kernel.registers = number(environment, "grf_count", most_registers);
  kernel.inline_bytes = number(environment, "inline_data_payload_size", eu_register_bytes);
  kernel.shared_bytes = number(environment, "slm_size", most_shared_bytes);
  for (const YAML::Node& argument : list(entry, "payload_arguments")) read_argument(argument, kernel);
  for (const YAML::Node& surface : list(entry, "binding_table_indices")) {
    kernel.surfaces.emplace_back(number(surface, "bti_value", last_surface),
                                 number(surface, "arg_index", most_arguments));
  }
  read_thread_needs(entry, kernel);
  read_relocations(elf, kernel);
  if (elf.named(".rel.data.const")) kernel.lacks = "constants that hold addresses";
  return kernel;
}

}  // namespace

Result<Zebin> read_zebin(View file) {
  std::string place = "zebin";
  try {
    const Elf elf(file);
    const Elf::Section* info = elf.named(".ze_info");
    if (!info) return Zebin{};  // IGC writes such a file, and reports success, when its back end has given up.
    const std::string text(text_of(info->bytes));
    Zebin zebin{.constants = constants_of(elf)};
    size_t listed = 0;
    for (const YAML::Node& entry : list(YAML::Load(text), "kernels")) {
      const std::string name = word(entry, "name");
      place = fmt::format("zebin: the kernel '{}'", name);
      if (std::any_of(zebin.kernels.begin(), zebin.kernels.end(),
                      [&](const ZebinKernel& k) { return k.name == name; })) {
        reject("it is listed twice");
      }
      // YAML's aliases could repeat one long list for every kernel.
      for (const auto& field : entry) listed += field.second.size();
      if (listed > text.size()) reject("its lists are longer than their text");
      zebin.kernels.push_back(read_kernel(elf, entry));
    }
    return zebin;
  } catch (const YAML::Exception& error) {
    return Error{ErrorKind::bad_input, fmt::format("{}: .ze_info: {}", place, error.what())};
  } catch (const ErrorException& error) {
    return Error{error.kind, fmt::format("{}: {}", place, error.what())};
  }
}

}  // namespace lockstep::intel
