// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the place of libebl's table of backends. To read call frame information, libdw asks a
 * backend only for the ABI's default rules, but the real table links all that elfutils knows about
 * every architecture.
 */
#include <config.h>

#include <libeblP.h>
#include <stdlib.h>

typedef int default_rules(Ebl *backend, Dwarf_CIE *ret);

default_rules aarch64_abi_cfi, arm_abi_cfi, i386_abi_cfi, riscv_abi_cfi, x86_64_abi_cfi;

static default_rules *rules_of(GElf_Half machine)
{
	switch (machine) {
	case EM_386:
		return i386_abi_cfi;
	case EM_AARCH64:
		return aarch64_abi_cfi;
	case EM_ARM:
		return arm_abi_cfi;
	case EM_RISCV:
		return riscv_abi_cfi;
	case EM_X86_64:
		return x86_64_abi_cfi;
	default:
		return NULL;
	}
}

Ebl *ebl_openbackend(Elf *elf)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || !rules_of(header.e_machine))
		return NULL;
	Ebl *backend = malloc(sizeof(*backend));

	if (backend)
		*backend = (Ebl){ .machine = header.e_machine,
				  .elf = elf,
				  .abi_cfi = rules_of(header.e_machine) };
	return backend;
}

void ebl_closebackend(Ebl *backend)
{
	free(backend);
}
