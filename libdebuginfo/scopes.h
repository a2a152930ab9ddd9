// SPDX-License-Identifier: GPL-2.0-or-later
/* The whole name of a C++ function that has no mangled one, as g++ leaves those of one file. */
#pragma once

#include <elfutils/libdw.h>

#include "libutil/buffer.h"

/** The entry that declares the function of which @die is a copy or an inlined call. */
Dwarf_Die op_declaration_of(Dwarf_Die *die);

/** Append the namespaces, classes and functions around @declaration, each with its "::". */
void op_add_scopes(struct op_buffer *name, Dwarf_Die *declaration);
