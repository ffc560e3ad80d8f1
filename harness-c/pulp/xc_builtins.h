/* Xpulp's vector types and builtins. XC_XPULP is 1 where the core has the instructions, and 2 where the assembler
 * knows their names too. Elsewhere they are plain C that gives the same bits. */
#ifndef XC_BUILTINS_H
#define XC_BUILTINS_H

#include <stdint.h>

typedef int16_t v2s __attribute__((vector_size(4), may_alias));
typedef uint16_t v2u __attribute__((vector_size(4), may_alias));
typedef int8_t v4s __attribute__((vector_size(4), may_alias));
typedef uint8_t v4u __attribute__((vector_size(4), may_alias));

#define XC_BUILTIN static inline __attribute__((always_inline, unused))

#if defined XC_XPULP && XC_XPULP == 2
#define XC_INSTRUCTION(name, code) name " %0, %1, %2"
#else
#define XC_INSTRUCTION(name, code) ".insn r " code ", %0, %1, %2"
#endif

/* Defines int32_t name(acc, x, y) on whole registers. `use` is "=r", or "+r" where the instruction reads acc. */
#if defined XC_XPULP && XC_XPULP
#define XC_DEFINE(name, mnemonic, code, use, portable)                                                                 \
    XC_BUILTIN int32_t name(uint32_t acc, uint32_t x, uint32_t y)                                                      \
    {                                                                                                                  \
        __asm__(XC_INSTRUCTION(mnemonic, code) : use(acc) : "r"(x), "r"(y));                                           \
        return (int32_t)acc;                                                                                           \
    }
#else
#define XC_DEFINE(name, mnemonic, code, use, portable)                                                                 \
    XC_BUILTIN int32_t name(uint32_t acc, uint32_t x, uint32_t y)                                                      \
    {                                                                                                                  \
        (void)acc;                                                                                                     \
        return (int32_t)(portable);                                                                                    \
    }
#endif

#define XC_HALF(word, lane) ((int32_t)(int16_t)((word) >> 16 * (lane)))
#define XC_BYTE(word, lane) ((int32_t)(int8_t)((word) >> 8 * (lane)))
#define XC_TERM(part, lane) ((uint32_t)(part(x, lane) * part(y, lane)))
#define XC_DOT2 (XC_TERM(XC_HALF, 0) + XC_TERM(XC_HALF, 1))
#define XC_DOT4 (XC_TERM(XC_BYTE, 0) + XC_TERM(XC_BYTE, 1) + XC_TERM(XC_BYTE, 2) + XC_TERM(XC_BYTE, 3))
#define XC_CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))

XC_DEFINE(xc_add2, "pv.add.h", "0x57, 0, 0x00", "=r", (v2u)x + (v2u)y)
XC_DEFINE(xc_add4, "pv.add.b", "0x57, 1, 0x00", "=r", (v4u)x + (v4u)y)
XC_DEFINE(xc_sub2, "pv.sub.h", "0x57, 0, 0x04", "=r", (v2u)x - (v2u)y)
XC_DEFINE(xc_sub4, "pv.sub.b", "0x57, 1, 0x04", "=r", (v4u)x - (v4u)y)
XC_DEFINE(xc_sra2, "pv.sra.h", "0x57, 0, 0x24", "=r", (v2s)x >> (v2s)(y & 0xf000f))
XC_DEFINE(xc_sll2, "pv.sll.h", "0x57, 0, 0x28", "=r", (v2u)x << (v2u)(y & 0xf000f))
XC_DEFINE(xc_pack2, "pv.pack.h", "0x57, 0, 0x68", "=r", x << 16 | (y & 0xffff))
XC_DEFINE(xc_dot2, "pv.dotsp.h", "0x57, 0, 0x4c", "=r", XC_DOT2)
XC_DEFINE(xc_dot4, "pv.dotsp.b", "0x57, 1, 0x4c", "=r", XC_DOT4)
XC_DEFINE(xc_sumdot2, "pv.sdotsp.h", "0x57, 0, 0x5c", "+r", acc + XC_DOT2)
XC_DEFINE(xc_sumdot4, "pv.sdotsp.b", "0x57, 1, 0x5c", "+r", acc + XC_DOT4)
XC_DEFINE(xc_mac, "p.mac", "0x33, 0, 0x21", "+r", acc + x * y)
XC_DEFINE(xc_msu, "p.msu", "0x33, 1, 0x21", "+r", acc - x * y)
XC_DEFINE(xc_muls, "p.muls", "0x5b, 0, 0x40", "=r", XC_TERM(XC_HALF, 0))
XC_DEFINE(xc_macs, "p.macs", "0x5b, 1, 0x40", "+r", acc + XC_TERM(XC_HALF, 0))
XC_DEFINE(xc_add_round, "p.addRNr", "0x5b, 6, 0x20", "+r", (int32_t)(acc + x + (1u << (y & 31) >> 1)) >> (y & 31))
XC_DEFINE(xc_add_shift, "p.adduNr", "0x5b, 2, 0x60", "+r", (acc + x) >> (y & 31))
XC_DEFINE(xc_clip, "p.clipr", "0x33, 5, 0x0a", "=r", XC_CLAMP((int32_t)x, -(int32_t)y - 1, (int32_t)y))

/* Operands may be vectors or integers of any width. */
#define XC_APPLY(name, acc, x, y) name((uint32_t)(int32_t)(acc), (uint32_t)(int32_t)(x), (uint32_t)(int32_t)(y))

#define __ADD2(x, y) ((v2s)XC_APPLY(xc_add2, 0, x, y))
#define __ADD4(x, y) ((v4s)XC_APPLY(xc_add4, 0, x, y))
#define __SUB2(x, y) ((v2s)XC_APPLY(xc_sub2, 0, x, y))
#define __SUB4(x, y) ((v4s)XC_APPLY(xc_sub4, 0, x, y))
#define __AND2(x, y) ((v2s)((int32_t)(x) & (int32_t)(y)))
#define __AND4(x, y) ((v4s)((int32_t)(x) & (int32_t)(y)))
#define __SRA2(x, y) ((v2s)XC_APPLY(xc_sra2, 0, x, y))
#define __SLL2(x, y) ((v2s)XC_APPLY(xc_sll2, 0, x, y))
#define __PACK2(x, y) ((v2s)XC_APPLY(xc_pack2, 0, y, x))
#define __PACK4(x, y, z, w) ((v4s){(int8_t)(x), (int8_t)(y), (int8_t)(z), (int8_t)(w)})
#define __DOTP2(x, y) XC_APPLY(xc_dot2, 0, x, y)
#define __DOTP4(x, y) XC_APPLY(xc_dot4, 0, x, y)
#define __SUMDOTP2(x, y, acc) XC_APPLY(xc_sumdot2, acc, x, y)
#define __SUMDOTP4(x, y, acc) XC_APPLY(xc_sumdot4, acc, x, y)
#define __MAC(acc, x, y) XC_APPLY(xc_mac, acc, x, y)
#define __MSU(acc, x, y) XC_APPLY(xc_msu, acc, x, y)
#define __MULS(x, y) XC_APPLY(xc_muls, 0, x, y)
#define __MACS(acc, x, y) XC_APPLY(xc_macs, acc, x, y)
#define __MULSN(x, y, shift) (__MULS(x, y) >> (shift))
#define __MACSN(acc, x, y, shift) (__MACS(acc, x, y) >> (shift))
#define __ADDROUNDNORM_REG(x, y, shift) XC_APPLY(xc_add_round, x, y, shift)
#define __ROUNDNORM_REG(x, shift) XC_APPLY(xc_add_round, x, 0, shift)
#define __ADDNORMU_REG(x, y, shift) ((uint32_t)XC_APPLY(xc_add_shift, x, y, shift))
#define __CLIP(x, bits) XC_APPLY(xc_clip, 0, x, (1u << (bits)) - 1)

#define __builtin_pulp_dotsp2 __DOTP2
#define __builtin_pulp_dotsp4 __DOTP4
#define __builtin_pulp_sdotsp2 __SUMDOTP2
#define __builtin_pulp_sdotsp4 __SUMDOTP4

#endif
