// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The frames of HotSpot's interpreter on x86_64. The JVM generates the interpreter as it starts, as
 * one codelet for each bytecode and for each kind of method entry.
 */
#pragma once

#include "libcollect/runtimes/hotspot/methods.h"
#include "libcollect/unwind/frame.h"

/** DWARF's numbers for the registers that have a part in HotSpot's calls. */
enum { OP_JVM_RAX = 0, OP_JVM_RBX = 3, OP_JVM_RSP = 7, OP_JVM_R13 = 13 };

/**
 * Code that enters or leaves a method, while the frame pointer is still or again the caller's. All
 * other code of the interpreter runs in the frame that the frame pointer gives.
 */
struct op_jvm_transition {
	uint64_t start, end;
	uint8_t return_register; /* OP_JVM_RSP if the return address is on the stack */
	uint8_t return_offset; /* from the stack pointer, in that case */
	uint8_t sp_register; /* holds the caller's stack pointer */
	bool has_method; /* rbx holds the Method that is being entered */
};

/** Find the transitions, unless that has been done. The interpreter must have run. */
bool op_jvm_read_interpreter(struct op_jvm *jvm);

/**
 * Describe @frame, of a sample taken at @time, or return NULL. *@method gets the address of the
 * Method.
 */
const struct op_jvm_place *op_jvm_interpreted_place(struct op_jvm *jvm,
						    struct op_native_frame *frame, uint64_t time,
						    uint64_t *method);

/** Replace @frame by its caller. */
bool op_jvm_step_out_of_interpreter(const struct op_jvm *jvm, struct op_native_frame *frame);
