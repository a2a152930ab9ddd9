// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises OProfile's data as a kind of input, for the table in open/host_readers.c. */
#pragma once

#include "libread/input_kinds.h"

/** A session, a directory that holds sessions, or a tree that OProfile's oparchive made. */
extern const struct op_input_kind op_legacy_kind;
