#include "fuzz/gen/idiom_table.h"

namespace lockstep::gen {
namespace {

constexpr std::string_view integer_table[] = {
    // Identities, as macros and inlining leave them.
    "iadd(a,0) isub(a,0) isub(0,a) isub(a,a) imul(a,0) imul(a,1) imul(a,-1) udiv(a,1) idiv(a,1) idiv(a,-1) umod(a,1)",
    "irem(a,1) imod(a,1) irem(a,-1) iand(a,0) iand(a,-1) iand(a,a) ior(a,0) ior(a,-1) ior(a,a) ixor(a,0) ixor(a,a)",
    "ixor(a,-1) ishl(a,0) ishr(a,0) ushr(a,0) ishl(0,s) ushr(0,s) ishr(-1,s) ishr(0,s) udiv(0,a) umod(0,a)",
    "umul_high(a,0) umul_high(a,1) umul_high(a,P) imul_high(a,0) imul_high(a,1) uadd_carry(a,0) usub_borrow(a,0)",
    "usub_borrow(a,a) usub_borrow(C,D) uadd_carry(C,D)",
    // Sums and signs.
    "ineg(ineg(a)) inot(inot(a)) iabs(iabs(a)) iabs(ineg(a)) isign(isign(a)) iadd(a,ineg(a)) iadd(a,ineg(b))",
    "isub(a,ineg(b)) ineg(isub(a,b)) iadd(inot(a),1) inot(ineg(a)) ineg(inot(a)) inot(isub(a,1)) inot(iadd(a,C))",
    "isub(iadd(a,b),b) iadd(isub(a,b),b) isub(a,iadd(a,b)) isub(a,isub(a,b)) iadd(a,a) iadd(a,inot(a)) isub(-1,a)",
    "iadd(iadd(a,C),D) isub(iadd(a,C),D) isub(C,iadd(a,D)) iadd(isub(C,a),D) iadd(iadd(a,C),b) isub(a,C)",
    "iadd(iadd(a,C),iadd(b,D)) isub(iadd(a,b),iadd(a,c)) imul(isign(a),iabs(a)) iabs(isub(a,b)) iabs(b2i(p))",
    "ixor(iadd(a,ishr(a,H)),ishr(a,H)) select(ilt(a,0),ineg(a),a) imax(a,ineg(a)) imin(a,ineg(a)) iand(iabs(a),M)",
    // Products and quotients.
    "imul(a,P) imul(a,V) imul(a,C) imul(imul(a,C),D) imul(iadd(a,C),D) imul(ineg(a),ineg(b)) imul(ineg(a),b)",
    "ineg(imul(a,C)) iadd(imul(a,b),imul(a,c)) iadd(imul(a,C),a) iadd(imul(a,C),imul(a,D)) iadd(imul(a,b),c)",
    "imul(ishl(a,K),C) ishl(imul(a,C),K) imul(a,ishl(1,s)) imul(a,b2i(p)) imul(iand(a,65535),iand(b,65535))",
    "udiv(a,P) udiv(a,C) idiv(a,P) idiv(a,V) idiv(a,C) umod(a,P) umod(a,C) irem(a,P) irem(a,V) irem(a,C) imod(a,P)",
    "imod(a,V) imod(a,C) udiv(a,ishl(1,s)) umod(a,ishl(1,s)) udiv(udiv(a,C),D) ineg(udiv(a,C)) ineg(idiv(a,C))",
    "isub(a,imul(udiv(a,b),b)) imul(udiv(a,C),C) udiv(iadd(a,J),U) idiv(iand(a,M),P) irem(ushr(a,K),C)",
    "udiv(a,a) umod(a,a) idiv(a,a) umod(iand(a,J),U) umod(umod(a,C),C) ieq(umod(a,P),0) ieq(irem(a,2),0)",
    // Bits.
    "iand(a,inot(a)) ior(a,inot(a)) ixor(a,inot(a)) iand(a,ior(a,b)) ior(a,iand(a,b)) iand(a,iand(a,b))",
    "ior(a,ior(a,b)) ixor(a,ixor(a,b)) iand(inot(a),inot(b)) ior(inot(a),inot(b)) ixor(inot(a),inot(b))",
    "inot(iand(inot(a),b)) inot(ixor(a,b)) iand(a,inot(b)) iand(iand(a,C),D) ior(ior(a,C),D) ixor(ixor(a,C),D)",
    "iand(ior(a,C),D) ior(iand(a,C),D) ior(iand(a,C),iand(a,D)) ior(iand(a,b),iand(a,c)) iand(ior(a,b),ior(a,c))",
    "ior(iand(a,c),iand(b,inot(c))) ixor(a,iand(ixor(a,b),c)) iadd(iand(a,b),ior(a,b)) isub(ior(a,b),iand(a,b))",
    "iand(a,isub(a,1)) iand(a,ineg(a)) iand(iadd(a,J),V) iadd(iand(a,b),ushr(ixor(a,b),1)) ixor(a,S) iadd(a,S)",
    "bit_reverse(bit_reverse(a)) bit_count(iand(a,P)) bit_count(bit_reverse(a)) find_lsb(ishl(1,s)) find_lsb(a)",
    "find_lsb(bit_reverse(a)) ufind_msb(ior(a,1)) ifind_msb(ushr(a,K)) ifind_msb(inot(a)) ufind_msb(C) ifind_msb(C)",
    "find_lsb(C) 32:isub(31,ufind_msb(a)) 32:select(ieq(a,0),-1,find_lsb(a))",
    // Shifts and fields.
    "ishl(ishl(a,K),L) ushr(ushr(a,K),L) ishr(ishr(a,K),L) ishl(ushr(a,K),K) ishl(ishr(a,K),K) ushr(ishl(a,K),K)",
    "ishr(ishl(a,K),K) ushr(ishl(a,K),L) ishr(ishl(a,K),L) ishl(ushr(a,K),L) ishr(ishl(a,B),B) ushr(ishr(a,K),H)",
    "ishr(ushr(a,K),L) iand(ushr(a,K),M) iand(ushr(a,B),255) iand(ushr(a,B),65535) iand(ushr(a,W),J) iand(ishr(a,W),J)",
    "iand(ishl(a,K),V) iand(ishl(a,K),J) ushr(iand(a,C),K) ishl(iand(a,M),K) ishl(iadd(a,C),K) iand(ushr(a,s),1)",
    "ior(ishl(a,K),ushr(a,W)) ior(ishl(a,s),ushr(a,isub(N,s))) ior(ishl(a,K),iand(b,J)) iadd(ishl(a,K),b)",
    "ishl(a,iand(s,H)) ushr(a,iand(s,H)) ishr(a,iand(s,H)) isub(ishl(1,s),1) ishr(a,H) ushr(a,H) ineg(ushr(a,H))",
    "iand(ishl(a,K),ishl(b,K)) ior(ushr(a,K),ushr(b,K)) ior(iand(a,V),iand(b,J))",
    "32:ubfe(a,0,N) 32:ibfe(a,0,N) 32:ubfe(a,s,0) 32:ibfe(a,s,0) 32:ubfe(a,K,W) 32:ibfe(a,K,W) 32:ubfe(a,0,K)",
    "32:ubfe(a,B,8) 32:ibfe(a,B,8) 32:ubfe(a,K,L) 32:ubfe(a,s,t) 32:iand(ubfe(a,K,L),M) 32:ubfe(ushr(a,K),0,L)",
    "32:bfi(a,b,0,N) 32:bfi(a,b,s,0) 32:bfi(a,b,K,L) 32:bfi(0,a,K,L) 32:bfi(a,0,K,L) 32:bfi(a,b,s,t) 32:bfi(C,D,K,L)",
    "32:ubfe(bfi(a,b,K,4),K,4) 32:ibfe(C,K,L) 32:ubfe(C,K,L) 32:ine(ubfe(a,K,1),0)",
    // Minima and maxima.
    "imin(a,a) umax(a,a) umin(a,0) umax(a,0) umin(a,-1) umax(a,-1) imin(a,S) imax(a,S) imin(imin(a,b),b)",
    "imax(imax(a,b),a) umin(umin(a,b),a) umax(umax(a,b),b) imin(imax(a,b),a) umax(umin(a,b),a) imin(imin(a,C),D)",
    "umin(umin(a,C),D) imax(imax(a,C),D) umax(umax(a,C),D) imin(imax(a,C),D) imax(imin(a,C),D) umin(umax(a,C),D)",
    "imax(ineg(a),ineg(b)) umax(inot(a),inot(b)) imax(iabs(a),0) imax(a,iabs(a)) umin(iand(a,M),C) iclamp(a,C,D)",
    "uclamp(a,C,D) iclamp(a,b,c) uclamp(a,b,c) iclamp(a,-1,1) select(ilt(a,b),a,b) select(ilt(a,b),b,a)",
    "select(ult(a,b),a,b) select(ult(a,b),b,a) select(ige(a,b),a,b) select(uge(a,b),a,b) isub(umax(a,b),umin(a,b))",
    // Comparisons.
    "ieq(a,a) ine(a,a) ilt(a,a) ige(a,a) ult(a,a) uge(a,a) ult(a,0) uge(a,0) ult(0,a) uge(0,a) ult(a,1) uge(a,1)",
    "ult(-1,a) ilt(a,S) ult(a,S) inot(ieq(a,b)) inot(ine(a,b)) inot(ilt(a,b)) inot(ige(a,b)) inot(ult(a,b))",
    "inot(uge(a,b)) ieq(isub(a,b),0) ine(isub(a,b),0) ieq(ixor(a,b),0) ine(ixor(a,b),0) ilt(isub(a,b),0)",
    "ieq(iadd(a,C),D) ine(iadd(a,C),D) ieq(iadd(a,b),a) ieq(iadd(a,b),iadd(a,c)) ieq(ixor(a,C),D) ilt(iadd(a,C),D)",
    "ieq(ineg(a),0) ieq(ineg(a),ineg(b)) ieq(inot(a),C) ilt(inot(a),inot(b)) ieq(iabs(a),0) ilt(iabs(a),0)",
    "ilt(ineg(a),0) ult(iadd(a,b),a) ult(a,isub(a,b)) ult(isub(a,C),D) ieq(iand(a,P),P) ine(iand(a,S),0)",
    "ieq(iand(a,P),0) ieq(ushr(a,K),0) ine(ushr(a,H),0) ult(iand(a,M),C) ult(umod(a,C),D) ilt(ushr(a,K),0)",
    "ilt(imin(a,b),a) ige(imax(a,b),b) uge(a,umin(a,b)) ult(umax(a,b),a) ieq(umax(a,b),0) ieq(ior(a,b),0)",
    "iand(ieq(a,0),ieq(b,0)) ior(ine(a,0),ine(b,0)) ior(ilt(a,0),ilt(b,0)) iand(ige(a,0),ilt(a,C))",
    "iand(ilt(a,b),ilt(a,c)) ior(ult(a,b),ult(a,c)) iand(uge(a,C),uge(a,D)) ior(ilt(a,b),ieq(a,b))",
    "iand(ult(a,b),uge(a,b)) ior(ieq(a,C),ieq(a,D)) select(ilt(a,b),isub(a,b),c) select(ieq(iand(a,b),0),c,iand(a,b))",
    // Booleans and selects.
    "iand(p,p) ior(p,p) ixor(p,p) iand(p,inot(p)) ior(p,inot(p)) inot(inot(p)) iand(p,1) iand(p,0) ior(p,1) ior(p,0)",
    "ieq(p,1) ieq(p,0) ine(p,0) ine(p,1) ieq(p,q) ixor(p,1) iand(inot(p),inot(q)) ior(inot(p),inot(q))",
    "iand(p,ior(p,q))",
    "select(p,a,a) select(inot(p),a,b) select(p,1,0) select(p,0,1) select(p,-1,0) select(p,C,D) select(p,q,0)",
    "select(p,1,q) select(p,q,1) select(p,0,q) select(p,p,q) select(p,q,p) select(p,q,r) select(1,a,b) select(0,a,b)",
    "select(p,select(p,a,b),c) select(p,a,select(p,b,c)) select(p,select(q,a,b),b) select(p,a,select(q,a,b))",
    "select(ieq(a,b),a,b) select(ine(a,b),a,b) select(ieq(a,0),0,a) select(p,iadd(a,b),a) select(p,iadd(a,1),a)",
    "select(p,iadd(a,b),iadd(a,c)) iadd(select(p,C,D),1) ieq(select(p,C,D),C) ine(select(p,C,D),0) ine(b2i(p),0)",
    "ieq(b2i(p),0) ieq(b2i(p),1) ieq(b2i(p),b2i(q)) ineg(b2i(p)) iand(b2i(p),b2i(q)) ior(b2i(p),b2i(q)) iand(b2i(p),1)",
    "ixor(b2i(p),1) isub(1,b2i(p)) imul(b2i(p),b2i(q)) iand(ineg(b2i(p)),a) b2i(ilt(a,0)) b2i(ine(iand(a,1),0))",
    "isub(b2i(ilt(0,a)),b2i(ilt(a,0))) iadd(a,b2i(ult(iadd(b,c),b)))",
    // Widths.
    "u2u(u2u.8(a)) i2i(u2u.8(a)) u2u(u2u.16(a)) i2i(i2i.16(a)) u2u(u2u.64(a)) u2u(i2i.64(a)) u2u.64(u2u.32(a))",
    "i2i.64(i2i.32(a)) i2i.64(u2u.32(a)) u2u.8(u2u.16(a)) u2u.8(iand(a,255)) u2u.16(ushr(a,B)) u2u.64(b2i(p))",
    "ieq(u2u.64(a),u2u.64(b)) ult(u2u.64(a),u2u.64(b)) ilt(i2i.64(a),i2i.64(b)) u2u(iadd(u2u.64(a),u2u.64(b)))",
    "32:imul(u2u.64(a),u2u.64(b)) 32:imul(i2i.64(a),i2i.64(b)) 32:u2u(ushr(imul(u2u.64(a),u2u.64(b)),32))",
    "32:unpack64_lo(pack64(a,b)) 32:unpack64_hi(pack64(a,b)) 32:pack64(a,0) 32:ior(ishl(u2u.64(a),32),u2u.64(b))",
    "32:unpack64_hi(u2u.64(a)) 32:unpack64_lo(i2i.64(a)) 32:unpack64_hi(i2i.64(a)) 32:u2u(pack64(a,b))",
    "64:pack64(unpack64_lo(a),unpack64_hi(a)) 64:pack64(unpack64_hi(a),unpack64_lo(a)) 64:u2u.32(ushr(a,32))",
    "64:ishl(a,32) 64:ishr(a,32) 64:iand(a,4294967295)",
};

constexpr std::string_view float_table[] = {
    // Identities of the real numbers.
    "fadd(x,0) fadd(x,-0) fsub(x,0) fsub(0,x) fsub(-0,x) fsub(x,x) fadd(x,x) fadd(x,fneg(x)) fmul(x,0) fmul(x,1)",
    "fmul(x,-1) fmul(x,2) fmul(x,0.5) fsub(fadd(x,y),y) fadd(fsub(x,y),y) fadd(fneg(x),fadd(x,y)) fsub(x,fadd(x,y))",
    "fadd(fadd(x,C),D) fmul(fmul(x,C),D) fmul(fadd(x,C),D) fadd(fadd(x,C),y) fadd(fmul(x,y),fmul(x,z))",
    "fadd(fmul(x,C),x) fadd(fmul(x,y),z) fsub(fmul(x,y),z) fsub(z,fmul(x,y)) fadd(fneg(fmul(x,y)),z)",
    "fadd(fabs(fmul(x,y)),z) fadd(fmul(x,x),fmul(y,y)) ffma(x,y,0) ffma(x,y,-0) ffma(x,0,y) ffma(x,1,y) ffma(x,-1,y)",
    "ffma(C,D,x) ffma(fneg(x),fneg(y),z) ffma(x,y,fneg(z)) fadd(x,fmul(z,fsub(y,x))) fadd(fmul(x,fsub(1,z)),fmul(y,z))",
    "fmix(x,y,z) fmix(x,y,0) fmix(x,y,1) fmix(x,x,y) fmix(0,x,y) fmix(x,y,b2f(p)) fldexp(x,0) fldexp(x,s)",
    // Signs.
    "fneg(x) fabs(x) fneg(fabs(x)) fneg(fneg(x)) fabs(fneg(x)) fabs(fabs(x)) fadd(x,fneg(y)) fsub(x,fneg(y))",
    "fneg(fsub(x,y)) fneg(fadd(x,y)) fneg(fmul(x,y)) fneg(fmul(x,C)) fmul(fneg(x),fneg(y)) fmul(fabs(x),fabs(x))",
    "fmul(fabs(x),fabs(y)) fabs(fmul(x,x)) fabs(fmul(x,y)) fabs(fsub(x,y)) fmul(fsign(x),x) fmul(fsign(x),fabs(x))",
    "fsign(fsign(x)) fsign(fneg(x)) fsign(fsat(x)) fabs(fsign(x)) select(flt(x,0),fneg(x),x) select(p,fneg(x),x)",
    "select(p,fneg(x),fneg(y)) select(p,fabs(x),y) fneg(select(p,x,y)) fabs(fsat(x)) fabs(b2f(p)) fabs(u2f(a))",
    // Minima, maxima and saturation.
    "fmin(x,x) fmax(x,x) fmax(x,fneg(x)) fmin(x,fneg(x)) fmax(x,fabs(x)) fmin(x,fabs(x)) fmax(fabs(x),0)",
    "fmin(fmin(x,y),y) fmax(fmax(x,y),x) fmin(fmax(x,y),x) fmin(fmin(x,C),D) fmax(fmax(x,C),D) fmin(fmax(x,C),D)",
    "fmin(fneg(x),fneg(y)) fmax(fneg(x),fneg(y)) fmin(fmax(x,0),1) fmax(fmin(x,1),0) fclamp(x,0,1) fclamp(x,-1,1)",
    "fclamp(x,C,D) fclamp(x,y,z) fsat(fsat(x)) fsat(fneg(x)) fsat(fabs(x)) fsat(fadd(x,y)) fsat(fsub(x,y))",
    "fsat(fmul(x,y)) fsat(ffma(x,y,z)) fsat(select(p,x,y)) fsat(select(flt(z,0),x,y)) fsat(b2f(p)) fsat(fmax(x,0))",
    "fsat(fmin(x,1)) fmin(fsat(x),1) fmax(fsat(x),0) fmin(fsat(x),C) fsat(ffract(x)) fmin(fabs(x),1) fsub(1,fsat(x))",
    "fsub(fsat(fneg(fadd(x,y))),fsat(fadd(x,y))) fsub(fsat(fmul(fneg(x),y)),fsat(fmul(x,y))) fadd(fsat(x),x)",
    "select(flt(x,y),x,y) select(flt(x,y),y,x) select(fge(x,y),x,y) select(fge(x,y),y,x) select(flt(x,0),0,x)",
    // Rounding.
    "ffloor(ffloor(x)) fceil(ffloor(x)) ftrunc(fceil(x)) fround_even(ftrunc(x)) ffract(ffloor(x)) ffract(ffract(x))",
    "fsub(x,ffloor(x)) fsub(x,ffract(x)) fadd(ffloor(x),ffract(x)) fneg(ffloor(fneg(x))) fneg(fceil(fneg(x)))",
    "ffloor(fadd(x,0.5)) ftrunc(fabs(x)) ffloor(fabs(x)) ffloor(i2f(a)) ftrunc(u2f(a)) ffloor(b2f(p))",
    // Comparisons.
    "feq(x,x) fneu(x,x) flt(x,x) fge(x,x) inot(flt(x,y)) inot(fge(x,y)) inot(feq(x,y)) inot(fneu(x,y)) inot(flt(C,x))",
    "inot(fge(C,x)) ior(flt(x,y),flt(y,x)) inot(ior(flt(x,y),flt(y,x))) ior(flt(x,y),feq(x,y)) ior(flt(x,y),fge(x,y))",
    "flt(fneg(x),fneg(y)) fge(fneg(x),fneg(y)) feq(fneg(x),fneg(y)) flt(fneg(x),C) fge(fneg(x),0) feq(fneg(x),0)",
    "flt(fabs(x),0) fge(fabs(x),0) flt(0,fabs(x)) fge(0,fabs(x)) feq(fabs(x),0) fneu(fabs(x),0) fge(fneg(fabs(x)),0)",
    "flt(fsub(x,y),0) fge(fsub(x,y),0) feq(fsub(x,y),0) flt(fadd(x,y),0) flt(fadd(x,C),D) fge(fmul(x,x),0)",
    "flt(0,fmul(fadd(fabs(x),C),fadd(fabs(y),D))) flt(fsat(x),C) fge(fsat(x),C) flt(0,fsat(x)) feq(fsat(x),0)",
    "flt(fsat(x),0.5) fge(1,fsat(x)) flt(fmin(x,y),x) fge(fmax(x,y),x) flt(fmax(x,C),D) iand(flt(x,y),flt(x,z))",
    "ior(flt(x,y),flt(x,z)) iand(fge(x,0),fge(1,x)) fisnan(fabs(x)) fisnan(fneg(x)) fisinf(fabs(x)) fisinf(fneg(x))",
    "fisnan(i2f(a)) fisnan(fsat(x)) ior(fisnan(x),fisnan(y)) select(fisnan(x),0,x) select(flt(x,y),fsub(x,y),z)",
    "select(fge(x,y),z,fsat(fsub(x,y))) select(fneu(x,0),y,z) select(fge(x,0),y,z) fstep(C,x) fmul(fstep(x,y),z)",
    // Booleans as numbers.
    "select(p,1.0,0.0) select(p,0.0,1.0) select(p,-1.0,-0.0) fneu(b2f(p),0) feq(b2f(p),0) flt(0,b2f(p)) fge(0,b2f(p))",
    "fmul(b2f(p),b2f(q)) fmul(x,b2f(p)) fsub(1,b2f(p)) fsat(fadd(b2f(p),b2f(q))) fmax(b2f(p),b2f(q))",
    "fmin(b2f(p),b2f(q)) fmax(fneg(b2f(p)),fneg(b2f(q))) fmin(fneg(b2f(p)),fneg(b2f(q))) fneu(fadd(b2f(p),b2f(q)),0)",
    "fsub(b2f(flt(0,x)),b2f(flt(x,0))) fge(fadd(x,C),D) feq(fadd(x,C),D) fge(D,fadd(x,C)) flt(D,fadd(x,C))",
    // Conversions.
    "f2i(i2f(a)) f2u(u2f(a)) i2f(f2i(x)) u2f(f2u(x)) f2i(ftrunc(x)) f2u(ftrunc(x)) f2i(ffloor(x)) f2u(ffloor(x))",
    "f2i(fneg(x)) f2i(b2f(p)) f2u(b2f(p)) i2f(b2i(p)) u2f(b2i(p)) i2f(ineg(a)) u2f(ineg(a)) i2f(iabs(a)) i2f(C) u2f(C)",
    "u2f(iand(a,255)) i2f(ushr(a,K)) u2f(u2u.64(a)) i2f(i2i.64(a)) i2f(i2i.32(a)) flt(i2f(a),0) feq(i2f(a),0)",
    "fge(u2f(a),0) f2f(f2f.64(x)) f2f(f2f.32(x)) f2f(f2f.16(x)) f2f.16(f2f.32(x)) f2f.64(f2f.32(x)) f2f.16(C)",
    "f2f.32(C)",
    "f2f.32(fneg(x)) f2f.64(fabs(x)) fneg(f2f.64(x)) f2f.32(b2f(p)) f2f.64(i2f(a)) flt(f2f.64(x),f2f.64(y))",
    "f2f(fmul(f2f.64(x),f2f.64(y))) f2u(fmul(fsat(x),255))",
    // Bits of floats.
    "bitcast(bitcast(x)) bitcast(ixor(bitcast(x),S)) bitcast(iand(bitcast(x),inot(S))) bitcast(ior(bitcast(x),S))",
    "ilt(bitcast(x),0) ieq(bitcast(fneg(x)),0) ige(bitcast(fabs(x)),0) feq(bitcast(iand(a,b)),0)",
    "fabs(bitcast(ushr(a,K)))",
    "flt(bitcast(iabs(a)),0) fge(bitcast(ior(a,C)),0) imax(bitcast(fneg(fabs(x))),0) fneg(bitcast(a))",
};

constexpr std::string_view approximate_table[] = {
    "fdiv(x,1) fdiv(x,2) fdiv(x,-1) fdiv(x,3) fdiv(1,x) fdiv(-1,x) fdiv(x,x) fdiv(fneg(x),fneg(y)) fmul(x,frcp(y))",
    "frcp(frcp(x)) frcp(fsqrt(x)) frcp(frsq(x)) frcp(fneg(x)) frcp(fabs(x)) fdiv(x,fsqrt(y)) fsqrt(fmul(x,x))",
    "fmul(fsqrt(x),fsqrt(x)) fmul(x,frsq(x)) fabs(fsqrt(x)) fmax(fsqrt(x),0) fsat(frcp(x)) fsat(frsq(x)) fmod(x,1)",
    "fmod(x,2) frem(x,1) fmod(fneg(x),y) fexp2(flog2(x)) flog2(fexp2(x)) fexp(flog(x)) flog(fexp(x)) fabs(fexp2(x))",
    "fmul(fexp2(x),fexp2(y)) fexp2(fmul(flog2(x),y)) fexp2(fneg(x)) frcp(fexp2(x)) fsqrt(fexp2(x)) flog2(fsqrt(x))",
    "flog2(frcp(x)) flog2(frsq(x)) flog2(fpow(x,y)) fadd(flog2(x),flog2(y)) fpow(x,0) fpow(x,1) fpow(x,2) fpow(x,3)",
    "fpow(x,4) fpow(x,0.5) fpow(x,-0.5) fpow(x,-1) fpow(2,x) fpow(1,x) fsin(fneg(x)) fcos(fneg(x)) fcos(fabs(x))",
    "fsat(fsin(x)) fneg(fcos(x))",
};

}  // namespace

std::span<const std::string_view> integer_idioms() { return integer_table; }
std::span<const std::string_view> float_idioms() { return float_table; }
std::span<const std::string_view> approximate_idioms() { return approximate_table; }

}  // namespace lockstep::gen
