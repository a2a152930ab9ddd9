// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Functions of which only the range is known. They are called after their image and their link-time
 * address, as in "liblzma.so.5.4.1+0x15a40". Private to this library.
 */
#pragma once

#include "libprofile/model/profile.h"

/** Name and index every image's `unnamed` functions. Returns false when memory runs out. */
bool op_profile_label_unnamed(struct op_profile *profile);
