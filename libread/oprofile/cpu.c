// SPDX-License-Identifier: GPL-2.0-or-later
/* Names the processors that OProfile's headers give by number. session.h declares the function. */
#include "libread/oprofile/session.h"

enum { RENUMBERED_VERSION = 0x13, OLD_COUNT = 84 };

/* The index is the CPU's number before format version 0x13. CPUs that were added later follow. */
/* clang-format off */
static const char *const names[] = {
	"Pentium Pro", "Pentium II", "Pentium III", "Athlon", "CPU with timer interrupt",
	"CPU with RTC device", "Pentium 4", "IA-64", "Itanium", "Itanium 2", "AMD Hammer",
	"Pentium 4 with hyper-threading", "Alpha EV4", "Alpha EV5", "Alpha PCA56", "Alpha EV6",
	"Alpha EV67", "Pentium M", "XScale 1", "XScale 2", "POWER4", "POWER5", "POWER5+",
	"PowerPC 970", "MIPS 20K", "MIPS 24K", "MIPS 25K", "MIPS 34K", "MIPS 5K", "MIPS R10000",
	"MIPS R12000", "QED RM7000", "PMC-Sierra RM9000", "Broadcom SB1", "NEC VR5432",
	"NEC VR5500", "e500", "e500v2", "Core Solo or Duo", "PowerPC G4", "Core 2", "POWER6",
	"PowerPC 970MP", "Cell Broadband Engine", "AMD family 10h", "PA6T", "ARM MPCore", "ARMv6",
	"POWER5++", "e300", "AVR32", "Cortex-A8", "Intel architectural perfmon", "AMD family 11h",
	"POWER7", "IBM Power, compatibility mode", "Core i7", "Atom", "Loongson 2", "Nehalem",
	"Cortex-A9", "MIPS 74K", "MIPS 1004K", "AMD family 12h", "AMD family 14h",
	"AMD family 15h", "Westmere", "Scorpion", "Scorpion MP", "Sandy Bridge", "TILE64",
	"TILEPro", "TILE-Gx", "IBM z10", "IBM z196", "Ivy Bridge", "Cortex-A5", "Cortex-A7",
	"Cortex-A15", "Haswell", "IBM zEC12", "AMD64 generic", "IBM Power, architected events",
	"POWER8", "e500mc", "e6500", "Silvermont", "Krait", "APM X-Gene", "Broadwell",
	"Cortex-A57", "Cortex-A53", "Skylake", "Goldmont", "IBM z13", "Cortex-A17", "POWER9",
	"Knights Landing",
};
/* clang-format on */

/* Format version 0x13 removed the CPUs with these numbers, and renumbered the rest. */
static const uint32_t dropped[] = { 5, 7, 8, 9, 12, 13, 14, 15, 43, 45, 50, 55 };

const char *op_legacy_cpu_name(const struct op_legacy_file *file)
{
	uint64_t type = file->cpu_type;

	if (file->version < RENUMBERED_VERSION)
		return type < OLD_COUNT ? names[type] : NULL;
	for (size_t i = 0; i < OP_COUNT_OF(dropped); i++)
		type += type >= dropped[i];
	return type < OP_COUNT_OF(names) ? names[type] : NULL;
}
