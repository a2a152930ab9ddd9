// SPDX-License-Identifier: GPL-2.0-or-later
/* Shortening demangled C++ names, for --demangle=smart. */
#pragma once

/** Rewrite @name in place: no std:: or anonymous namespaces, and no default template arguments. */
void op_shorten_cxx_name(char *name);
