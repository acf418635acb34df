#include "interpreter/ir/kernels.h"

#include "compiler/ir/semantics.h"
#include "compiler/ir/signature.h"

namespace lockstep::interpreter {
namespace {

using namespace ir::semantics;

template <ir::TypeClass Class, unsigned Bits>
using Lane = Unsigned<Class == ir::TypeClass::boolean || Class == ir::TypeClass::int32 ? 32 : Bits>;

template <ir::Op op, unsigned N, unsigned D>
struct KernelInstance {
  static constexpr ir::AluSignature signature = Meaning<op>::signature;

  template <size_t Source>
  [[gnu::always_inline]] static uint64_t at(const void* lanes, size_t lane) {
    if constexpr (Source < signature.arity()) {
      Lane<signature.source(Source), N> value;
      std::memcpy(&value, static_cast<const uint8_t*>(lanes) + lane * sizeof value, sizeof value);
      return value;
    } else {
      return 0;
    }
  }

  static void run(void* __restrict result, const void* const* sources, uint32_t begin, uint32_t end) {
    const void *a = sources[0], *b = sources[1], *c = sources[2], *d = sources[3];
    for (size_t chunk = begin; chunk < end; chunk += lane_chunk) {
      for (size_t i = 0; i < lane_chunk; ++i) {  // A fixed count, which the host compiler vectorizes.
        const size_t lane = chunk + i;
        const Unsigned<D> value =
            Meaning<op>::template of<N, D>(at<0>(a, lane), at<1>(b, lane), at<2>(c, lane), at<3>(d, lane));
        std::memcpy(static_cast<uint8_t*>(result) + lane * sizeof value, &value, sizeof value);
      }
    }
  }
};

}  // namespace

Kernel portable_kernel_for(const ir::AluForm& form) {
  return find_instance<Kernel, KernelInstance>(form.op, form.source_bits, form.result_bits);
}

}  // namespace lockstep::interpreter
