// SPDX-License-Identifier: GPL-2.0-or-later
/* What elfutils' configure would find with GCC on Linux, for both musl and glibc. */
#pragma once

#define HAVE_DECL_MEMPCPY 1
#define HAVE_DECL_MEMRCHR 1
#define HAVE_DECL_POWEROF2 1
#define HAVE_DECL_REALLOCARRAY 1
#define HAVE_ERR_H 1
#define HAVE_MREMAP 1
#define HAVE_STDATOMIC_H 1
#define HAVE_VISIBILITY 1

#include <eu-config.h>

/* Messages are not translated, which keeps gettext out of a static program. */
#undef _
#define _(text) (text)
