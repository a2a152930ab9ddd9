// SPDX-License-Identifier: GPL-2.0-or-later
/* The kinds of input that opsample itself writes. */
#pragma once

#include "libprofile/input_kinds.h"

/** SESSION_DIR/samples/NAME. */
extern const struct op_input_kind op_session_kind;
