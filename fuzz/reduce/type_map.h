// The types that a `Reshape` gives, and the conversion of data to them.
#pragma once

#include <vector>

#include "fuzz/reduce/reshape.h"

namespace lockstep::reduce {

class TypeMap {
 public:
  TypeMap(ir::Module& module, const Reshape& plan);

  ir::Type operator()(ir::Type type, ir::Space space = ir::Space::none);  // In that space, or as a value.
  // The parts that a vector or an aggregate keeps, by their old positions; empty if it keeps all.
  std::vector<uint32_t> kept(ir::Type type) const;
  bool unwraps(ir::Type type) const;  // It becomes its one kept part.

  uint64_t convert(uint64_t bits, ir::Type scalar);
  void convert(Buffer& buffer, uint32_t offset, ir::Type from, ir::Type to);

 private:
  struct Conversion {
    const Buffer& from;
    Buffer to;
  };

  ir::Type aggregate(ir::Type type, ir::Space space);
  ir::Type structure(const std::vector<ir::Type>& members, ir::Space space);
  uint32_t alignment(ir::Type type, ir::Space space) const;
  void convert(Conversion& conversion, ir::Leaf from, ir::Leaf to);

  ir::TypeTable& types_;
  const Reshape& plan_;
  std::vector<ir::Type> blocks_;  // The types of buffers, which must stay structures.
};

}  // namespace lockstep::reduce
