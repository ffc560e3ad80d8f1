/* The part of QEMU's interface for plugins that is the same from 7.2 to 10.0. Debian ships no header for it. */
#ifndef XC_QEMU_H
#define XC_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* A callback that touches no register, and a callback for both loads and stores. */
enum { QEMU_NO_REGISTERS = 0, QEMU_LOADS_AND_STORES = 3 };

typedef void (*qemu_on_translation)(uint64_t plugin, struct qemu_plugin_tb *block);
typedef void (*qemu_on_execution)(unsigned core, void *data);
typedef void (*qemu_on_access)(unsigned core, uint32_t access, uint64_t address, void *data);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, qemu_on_translation callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block, qemu_on_execution callback, int flags,
                                          void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *instruction, qemu_on_execution callback, int flags,
                                            void *data);
/* The callback comes after the access. */
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *instruction, qemu_on_access callback, int flags,
                                      int directions, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);

uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *instruction);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *instruction);
/* Where the instruction lies in QEMU's own memory. */
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *instruction);
/* The text belongs to the caller. */
char *qemu_plugin_insn_disas(const struct qemu_plugin_insn *instruction);

unsigned qemu_plugin_mem_size_shift(uint32_t access);
bool qemu_plugin_mem_is_store(uint32_t access);

/* Only QEMU 9.0 and later have this function. */
__attribute__((weak)) void *qemu_plugin_scoreboard_new(size_t bytes);

#endif
