// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Building the qualified name of a C++ function from DWARF. g++ records no mangled name for a
 * function that is local to one file.
 */
#pragma once

#include <elfutils/libdw.h>

#include "libutil/buffer.h"

/** The entry that declares the function of which @die is a copy or an inlined call. */
Dwarf_Die op_declaration_of(Dwarf_Die *die);

/** Append the namespaces, classes and functions around @declaration, each with its "::". */
void op_add_scopes(struct op_buffer *name, Dwarf_Die *declaration);
