// Converts between the 8-byte and 16-byte forms of an instruction, by tables that each generation supplies.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "compiler/eu/isa/native.h"

namespace lockstep::eu {

// The compact field `index` picks an entry of `table`, which fills the native `fields` from its high bits down.
struct IndexedFields {
  Field index;
  std::span<const uint64_t> table;
  std::span<const Field> fields;
};
struct CopiedField {
  Field compact, native;
};
struct CompactForm {
  std::span<const IndexedFields> indexed;
  std::span<const CopiedField> copied;
};

// With the form a constant and the loops unrolled, each field costs a shift and a mask.
template <const CompactForm& form>
void expand_fields(const Native& compacted, Native& native) {
#pragma GCC unroll 8
  for (const IndexedFields& group : form.indexed) {
    uint64_t entry = group.table[compacted.get(group.index)];
    const size_t count = group.fields.size();
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) {
      const Field part = group.fields[count - 1 - i];
      native.set(part, entry);
      entry >>= part.bits();
    }
  }
#pragma GCC unroll 16
  for (const CopiedField& copy : form.copied) native.set(copy.native, compacted.get(copy.compact));
}

// Returns false if a group of fields has a value that its table lacks.
template <const CompactForm& form>
bool compact_fields(const Native& native, Native& compacted) {
#pragma GCC unroll 8
  for (const IndexedFields& group : form.indexed) {
    uint64_t entry = 0;
#pragma GCC unroll 8
    for (const Field part : group.fields) entry = entry << part.bits() | native.get(part);
    const auto found = std::find(group.table.begin(), group.table.end(), entry);
    if (found == group.table.end()) return false;
    compacted.set(group.index, found - group.table.begin());
  }
#pragma GCC unroll 16
  for (const CopiedField& copy : form.copied) compacted.set(copy.compact, native.get(copy.native));
  return true;
}

}  // namespace lockstep::eu
