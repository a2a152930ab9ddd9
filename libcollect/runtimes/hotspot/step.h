// SPDX-License-Identifier: GPL-2.0-or-later
/* Steps from a frame in a JVM's code cache to its caller, on x86_64. No stack is searched. */
#pragma once

#include "libcollect/runtimes/hotspot/blobs.h"
#include "libcollect/unwind/frame.h"

/**
 * Replace @frame, which is in @blob, by its caller. @time is the sample's. If that fails, only the
 * frame's `needed_up_to` may have changed, and *@is_astray says whether the frame turned out not to
 * be where the steps before it had put it.
 */
enum op_step op_jvm_step(struct op_jvm *jvm, struct op_jvm_blob *blob,
			 struct op_native_frame *frame, uint64_t time, bool *is_astray);

/** The pc at which @frame stopped. Deoptimization replaces it by that of a handler. */
uint64_t op_jvm_original_pc(const struct op_jvm_blob *blob, struct op_native_frame *frame);
