// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of export formats. --format, its help and its error messages are all made from it. */
#pragma once

#include "opexport/job/export.h"

/* Each ROW(name) stands for `const struct format name_format`, defined in a file of this folder. */
#define EXPORT_FORMATS(ROW) \
	ROW(callgrind) \
	ROW(pprof) \
	ROW(folded) \
	ROW(gmon) \
	ROW(html) \
	ROW(llvm_profile) \
	ROW(bolt)

#define DECLARE_FORMAT(name) extern const struct format name##_format;
EXPORT_FORMATS(DECLARE_FORMAT)
#undef DECLARE_FORMAT
