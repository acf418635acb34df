#include "compiler/passes/algebra/proof/smt_opcodes_testing.h"

#include <fmt/format.h>

#include "compiler/ir/floats.h"
#include "compiler/passes/algebra/proof/smt_model_testing.h"

namespace lockstep::testing {

using ir::Op;

namespace {

constexpr std::string_view by_zero = "(= b zero$)";

// clang-format off
constexpr SmtOpcode table[] = {
    {Op::mov, "a", "a"},
    {Op::bitcast, "a"},
    {Op::select, "(ite (= a #b1) b c)"},
    {Op::iadd, "(bvadd a b)"},
    {Op::isub, "(bvsub a b)"},
    {Op::imul, "(bvmul a b)"},
    {Op::ineg, "(bvneg a)"},
    {Op::iabs, "(abs$ a)"},
    {Op::isign, "(ite (negative$ a) (bvnot zero$) (ite (= a zero$) zero$ one$))"},
    {Op::imin, "(ite (bvslt a b) a b)"},
    {Op::imax, "(ite (bvslt a b) b a)"},
    {Op::umin, "(ite (bvult a b) a b)"},
    {Op::umax, "(ite (bvult a b) b a)"},
    {Op::udiv, "(quotient a b)", {}, by_zero},
    {Op::umod, "(remainder a b)", {}, by_zero},
    {Op::idiv, "(let ((q (quotient (abs$ a) (abs$ b)))) (ite (= (negative$ a) (negative$ b)) q (bvneg q)))", {}, by_zero},
    {Op::irem, "(let ((r (remainder (abs$ a) (abs$ b)))) (ite (negative$ a) (bvneg r) r))", {}, by_zero},
    {Op::imod, "(let ((r (remainder (abs$ a) (abs$ b)))) (let ((s (ite (negative$ a) (bvneg r) r)))"
               " (ite (or (= r zero$) (= (negative$ a) (negative$ b))) s (bvadd s b))))", {}, by_zero},
    {Op::umul_high, "(high$ (bvmul ((_ zero_extend $) a) ((_ zero_extend $) b)))"},
    {Op::imul_high, "(high$ (bvmul ((_ sign_extend $) a) ((_ sign_extend $) b)))"},
    {Op::uadd_carry, "(ite (bvult (bvadd a b) a) one$ zero$)"},
    {Op::usub_borrow, "(ite (bvult a b) one$ zero$)"},
    {Op::iand, "(bvand a b)"},
    {Op::ior, "(bvor a b)"},
    {Op::ixor, "(bvxor a b)"},
    {Op::inot, "(bvnot a)"},
    {Op::ishl, "(shift_left$ a (count$ b))"},
    {Op::ishr, "(bvashr a (count$ b))"},
    {Op::ushr, "(bvlshr a (count$ b))"},
    {Op::ubfe, "(bvand (bvlshr a (from_word$ b)) (mask$ c))", {}, "(not (fits$ b c))"},
    {Op::ibfe, "(let ((rest (bvsub (_ bv$ $) (from_word$ c)))) (bvashr (bvshl (bvlshr a (from_word$ b)) rest) rest))", {},
               "(not (fits$ b c))"},
    {Op::bfi, "(let ((m (bvshl (mask$ d) (from_word$ c)))) (bvor (bvand a (bvnot m)) (bvand (bvshl b (from_word$ c)) m)))",
              {}, "(not (fits$ c d))"},
    {Op::bit_reverse, "(reverse$ a)"},
    {Op::bit_count, "(population$ a)"},
    {Op::find_lsb, "(lowest$ a)"},
    {Op::ufind_msb, "(highest$ a)"},
    {Op::ifind_msb, "(highest$ (ite (negative$ a) (bvnot a) a))"},
    {Op::ieq, "(bit (= a b))"},
    {Op::ine, "(bit (not (= a b)))"},
    {Op::ilt, "(bit (bvslt a b))"},
    {Op::ige, "(bit (bvsge a b))"},
    {Op::ult, "(bit (bvult a b))"},
    {Op::uge, "(bit (bvuge a b))"},
    {Op::pack64, "(concat b a)"},
    {Op::unpack64_lo, "((_ extract 31 0) a)"},
    {Op::unpack64_hi, "((_ extract 63 32) a)"},
    {Op::b2i, "(ite (= a #b1) one# zero#)"},
    {Op::i2i, "(cut# ((_ extract 63 0) ((_ sign_extend 64) a)))"},
    {Op::u2u, "(cut# (widened$ a))"},

    {Op::fneg, "(negated$ a)", "(- a)"},
    {Op::fabs, "(concat #b0 (magnitude$ a))", "(ite (< a 0.0) (- a) a)"},
    {Op::fadd, "(bits$ (fp.add rm (float$ x) (float$ y)))", "(+ a b)"},
    {Op::fsub, "(bits$ (fp.add rm (float$ x) (float$ (negated$ y))))", "(- a b)"},
    {Op::fmul, "(bits$ (fp.mul rm (float$ x) (float$ y)))", "(* a b)"},
    {Op::ffma, {}, "(+ (* a b) c)"},  // Z3 4.8 aborts on fp.fma with a constant factor.
    {Op::ffloor, "(floor$ x)"},
    {Op::fceil, "(ite (negative$ x) (inward$ x) (outward$ x))"},
    {Op::ftrunc, "(inward$ x)"},
    {Op::ffract, "(bits$ (fp.sub rm (float$ x) (float$ (floor$ x))))"},
    {Op::fsat, "(ite (less$ zero$ x) (ite (less$ x unit$) x unit$) zero$)"},
    {Op::fsign, "(ite (or (is_nan$ x) (is_zero$ x)) zero$ (concat (sign$ x) (magnitude$ unit$)))"},
    {Op::fmin, "(ite (or (is_nan$ x) (less$ y x)) y x)"},
    {Op::fmax, "(ite (or (is_nan$ x) (less$ x y)) y x)"},
    {Op::fdiv, "(bits$ (fp.div RNE (float$ x) (float$ y)))", "(/ a b)"},
    {Op::frcp, "(bits$ (fp.div RNE (float$ unit$) (float$ x)))", "(/ 1.0 a)"},
    {Op::feq, "(bit (equal$ x y))", "(bit (= a b))"},
    {Op::fneu, "(bit (not (equal$ x y)))", "(bit (not (= a b)))"},
    {Op::flt, "(bit (less$ x y))", "(bit (< a b))"},
    {Op::fge, "(bit (or (less$ y x) (equal$ x y)))", "(bit (>= a b))"},
    {Op::fisnan, "(bit (is_nan$ x))"},
    {Op::fisinf, "(bit (not (or (is_nan$ x) (is_finite$ x))))"},
    {Op::b2f, "(ite (= a #b1) unit# zero#)"},
    {Op::i2f, "(concat (sign$ a) (magnitude# (from_natural# rm (widened$ (abs$ a)))))"},
    {Op::u2f, "(from_natural# rm (widened$ a))"},
    {Op::f2f, "(bits# (from_double# rm ((_ to_fp 11 53) RNE (float$ x))))"},
    {Op::f2i, "(ite (is_nan$ x) zero# (ite (is_below$ x (bvsub (_ bv# 64) one64))"
              " (let ((n (cut# (to_natural$ x)))) (ite (negative$ x) (bvneg n) n))"
              " (let ((largest (bvlshr (bvnot zero#) one#))) (ite (negative$ x) (bvnot largest) largest))))"},
    {Op::f2u, "(ite (or (is_nan$ x) (negative$ x)) zero# (ite (is_below$ x (_ bv# 64)) (cut# (to_natural$ x)) (bvnot zero#)))"},
};
// clang-format on

// In these, {0} is the width and {1} one less; {2} is twice the width and {3} one less.
constexpr std::string_view for_integers = R"(
(define-sort V{0} () (_ BitVec {0}))
(define-fun zero{0} () V{0} (_ bv0 {0}))
(define-fun one{0} () V{0} (_ bv1 {0}))
(define-fun sign{0} ((v V{0})) (_ BitVec 1) ((_ extract {1} {1}) v))
(define-fun negative{0} ((v V{0})) Bool (= (sign{0} v) #b1))
(define-fun abs{0} ((v V{0})) V{0} (ite (negative{0} v) (bvneg v) v))
(define-fun cut{0} ((v (_ BitVec 64))) V{0} ((_ extract {1} 0) v))
(define-fun widened{0} ((v V{0})) (_ BitVec 64) ((_ extract 63 0) ((_ zero_extend 64) v)))
(define-fun high{0} ((v (_ BitVec {2}))) V{0} ((_ extract {3} {0}) v))
(define-fun from_word{0} ((v (_ BitVec 32))) V{0} (cut{0} ((_ zero_extend 32) v)))
(define-fun count{0} ((v (_ BitVec 32))) V{0} (bvand (from_word{0} v) (_ bv{1} {0})))
(define-fun mask{0} ((v (_ BitVec 32))) V{0} (bvnot (bvshl (bvnot zero{0}) (from_word{0} v))))
(define-fun fits{0} ((offset (_ BitVec 32)) (count (_ BitVec 32))) Bool
  (bvule (bvadd ((_ zero_extend 1) offset) ((_ zero_extend 1) count)) (_ bv{0} 33)))
(define-fun shift_left{0} ((v V{0}) (k V{0})) V{0} (bvshl v k))
(declare-fun some_quotient{0} (V{0} V{0}) V{0})
(declare-fun some_remainder{0} (V{0} V{0}) V{0})
(define-fun shift_as_product{0} ((v V{0}) (k V{0})) V{0} (bvmul v (bvshl one{0} k)))
)";

// {0} is the width, {1} one less and {2} two less; {3} and {4} are the widths of the exponent and the significand, and
// {5} that of the fraction; {6} is the exponent's bias, {7} infinity and {8} one.
//
// Only sums, products, quotients and f2f use Z3's floats. Its circuits for the rest are too large for it to reason
// about.
constexpr std::string_view for_floats = R"(
(define-sort F{0} () (_ FloatingPoint {3} {4}))
(define-fun float{0} ((v V{0})) F{0} ((_ to_fp {3} {4}) v))
(define-fun bits{0} ((v F{0})) V{0} (ite (fp.isNaN v) (bvnot zero{0}) (fp.to_ieee_bv v)))
(define-fun from_double{0} ((rm RoundingMode) (v Float64)) F{0} ((_ to_fp {3} {4}) rm v))
(define-fun unit{0} () V{0} (_ bv{8} {0}))
(define-fun magnitude{0} ((v V{0})) (_ BitVec {1}) ((_ extract {2} 0) v))
(define-fun negated{0} ((v V{0})) V{0} (concat (bvnot (sign{0} v)) (magnitude{0} v)))
(define-fun exponent{0} ((v V{0})) V64 (bvlshr (widened{0} (concat #b0 (magnitude{0} v))) (_ bv{5} 64)))
(define-fun power{0} ((v V{0})) V64 (bvsub (exponent{0} v) (_ bv{6} 64)))
(define-fun is_zero{0} ((v V{0})) Bool (= (magnitude{0} v) (_ bv0 {1})))
(define-fun is_nan{0} ((v V{0})) Bool (bvugt (magnitude{0} v) (_ bv{7} {1})))
(define-fun is_finite{0} ((v V{0})) Bool (bvult (magnitude{0} v) (_ bv{7} {1})))
(define-fun is_below{0} ((v V{0}) (k V64)) Bool (and (is_finite{0} v) (bvslt (power{0} v) k)))
(define-fun flush{0} ((flushes Bool) (v V{0})) V{0}
  (concat (sign{0} v) (ite (and flushes (= (exponent{0} v) zero64)) (_ bv0 {1}) (magnitude{0} v))))
(define-fun equal{0} ((v V{0}) (w V{0})) Bool (or (and (= v w) (not (is_nan{0} v))) (and (is_zero{0} v) (is_zero{0} w))))
(define-fun rank{0} ((v V{0})) V{0} (ite (negative{0} v) (bvnot v) (negated{0} v)))
(define-fun less{0} ((v V{0}) (w V{0})) Bool
  (and (not (is_nan{0} v)) (not (is_nan{0} w)) (not (equal{0} v w)) (bvult (rank{0} v) (rank{0} w))))
(define-fun below_point{0} ((v V{0})) V{0} (cut{0} (bvlshr (mask64 (_ bv{5} 32)) (power{0} v))))
(define-fun inward{0} ((v V{0})) V{0}
  (ite (is_below{0} v zero64) (concat (sign{0} v) (_ bv0 {1})) (bvand v (bvnot (below_point{0} v)))))
(define-fun outward{0} ((v V{0})) V{0}
  (ite (= (inward{0} v) v) v
    (ite (is_below{0} v zero64) (concat (sign{0} v) (magnitude{0} unit{0})) (bvadd (bvor v (below_point{0} v)) one{0}))))
(define-fun floor{0} ((v V{0})) V{0} (ite (negative{0} v) (outward{0} v) (inward{0} v)))
(define-fun to_natural{0} ((v V{0})) V64
  (let ((top (bvshl (bvor (widened{0} v) (bvshl one64 (_ bv{5} 64))) (bvsub (_ bv63 64) (_ bv{5} 64)))))
    (ite (is_below{0} v zero64) zero64 (bvlshr top (bvsub (_ bv63 64) (power{0} v))))))
(define-fun from_natural{0} ((rm RoundingMode) (n V64)) V{0}
  (let ((power (widened32 (highest64 n))) (half (bvshl one64 (_ bv63 64))))
  (let ((top (bvshl n (bvxor (_ bv63 64) power))))
  (let ((kept (bvlshr top (bvsub (_ bv63 64) (_ bv{5} 64)))) (rest (bvshl top (_ bv{4} 64))))
  (let ((up (and (= rm RNE) (bvugt (bvor rest (bvand kept one64)) half))))
  (let ((all (bvadd (bvshl (bvadd power (bvsub (_ bv{6} 64) one64)) (_ bv{5} 64)) kept (ite up one64 zero64)))
        (largest (bvsub (_ bv{7} 64) (ite (= rm RNE) zero64 one64))))
    (ite (= n zero64) zero{0} (cut{0} (ite (bvugt all largest) largest all)))))))))
)";

// Those with a term for each bit.
std::string bitwise_functions(unsigned width) {
  const auto bit = [](unsigned i) { return fmt::format("((_ extract {0} {0}) v)", i); };
  std::string reversed, sum, lowest = "#xffffffff", highest = lowest;
  for (unsigned i = 0; i < width; ++i) {
    reversed += bit(i);
    sum += fmt::format("((_ zero_extend 6) {})", bit(i));
    highest = fmt::format("(ite (= {} #b1) (_ bv{} 32) {})", bit(i), i, highest);
    lowest = fmt::format("(ite (= {} #b1) (_ bv{} 32) {})", bit(width - 1 - i), width - 1 - i, lowest);
  }
  return fmt::format(
      "(define-fun reverse{0} ((v V{0})) V{0} (concat {1}))\n"
      "(define-fun population{0} ((v V{0})) (_ BitVec 32) ((_ zero_extend 25) (bvadd {2})))\n"
      "(define-fun lowest{0} ((v V{0})) (_ BitVec 32) {3})\n"
      "(define-fun highest{0} ((v V{0})) (_ BitVec 32) {4})\n",
      width, reversed, sum, lowest, highest);
}

std::string make_prelude() {
  std::string text = "(define-fun bit ((v Bool)) (_ BitVec 1) (ite v #b1 #b0))";
  for (unsigned width : {8, 16, 32, 64}) {
    text += fmt::format(for_integers, width, width - 1, 2 * width, 2 * width - 1);
    text += bitwise_functions(width);
  }
  for (int width : {16, 32, 64}) {
    const int fraction = ir::fraction_bits(width);
    text += fmt::format(for_floats, width, width - 1, width - 2, width - fraction - 1, fraction + 1, fraction,
                        ir::max_exponent(width), ir::infinity_bits(width), ir::from_double(1, width));
  }
  return text;
}

}  // namespace

const SmtOpcode* smt_opcode(Op op) {
  for (const SmtOpcode& row : table) {
    if (row.op == op) return &row;
  }
  return nullptr;
}

const std::string& smt_prelude() {
  static const std::string prelude = make_prelude();
  return prelude;
}

}  // namespace lockstep::testing
