// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The call tree that every call-graph output is made from. It holds the same samples in two forms.
 *
 * By address, each of `stacks` is a chain of `frames`, and each frame refers to one of `addresses`.
 * By function, `nodes` is a tree in which all calls from one function to another are merged.
 *
 * Each form adds up to the profile's total. A sample without a stack counts as a stack of one
 * frame. Imported caller-callee `arcs` are kept separately, and are not part of that total.
 */
#pragma once

#include "libprofile/model/locate.h"

/** The index that stands for no node, frame or address. */
#define OP_CALL_NONE UINT32_MAX

/** A function, all inlined copies of one in an image, or all of an image's unnamed code. */
struct op_call_function {
	uint32_t index; /* in `functions` */
	bool inlined;
	const struct op_image_ref *image_ref;
	const struct op_function *function; /* NULL if inlined or unnamed */
	const char *symbol; /* mangled; NULL if unnamed or ambiguous */
	const char *name; /* demangled for display; NULL if unnamed */
	const char *label; /* `name`, or the image's base name in brackets */
	/*
	 * With the option `lines`, this is the function's first line. For an inlined function it is
	 * the lowest line that was seen.
	 */
	struct op_source_line source;
};

/** The `label` of the unnamed code of @image_ref, perhaps in @arena; NULL without memory. */
const char *op_nameless_label(const struct op_image_ref *image_ref, struct op_arena *arena);

struct op_call_step {
	const struct op_call_function *function;
	struct op_source_line source; /* the line in that function, with the option `lines` */
};

/** One code address. In a caller's frame it points inside the call instruction. */
struct op_call_address {
	uint32_t index; /* in `addresses` */
	/*
	 * This is always 1 for arcs and for samples without stacks, which get their own entry even
	 * if a stack has the same address.
	 */
	uint32_t step_count;
	const struct op_call_step *steps; /* the real function, then each call inlined in it */
	const struct op_image_ref *image_ref;
	uint64_t key;
	uint64_t address; /* `key` as an address in the binary, for display */
};

struct op_call_frame {
	uint32_t parent; /* a smaller index, or OP_CALL_NONE in the outermost frame */
	uint32_t place;
};

struct op_call_stack {
	const struct op_bucket *bucket; /* gives the event, class, application and stack state */
	uint32_t frame; /* the innermost */
	uint32_t node; /* the node whose `self` includes this stack's samples */
	struct op_tally tally;
};

struct op_call_arc {
	const struct op_bucket *bucket;
	const struct op_call_address *caller, *callee;
	enum op_graph_kind kind; /* whether it counts samples or calls */
	struct op_tally tally;
};

/** The root of all the stacks that share a class, an owner, an application and a stack state. */
struct op_call_root {
	size_t class_index;
	const struct op_owner *owner; /* NULL unless the profile was loaded by owner */
	const struct op_image_ref *app; /* the program that ran */
	enum op_stack_state state; /* OP_STACK_NONE for flat samples */
	uint32_t node;
};

/** A parent comes before its children. Siblings are in no order. */
struct op_call_node {
	const struct op_call_function *function; /* NULL in a root's node */
	uint32_t parent, first_child, next_sibling; /* or OP_CALL_NONE */
	uint32_t root : 31; /* in `roots` */
	/*
	 * This is set if an ancestor has the same function. Skip such nodes when summing
	 * `inclusive`, so that recursion counts once.
	 */
	uint32_t recursive : 1;
	struct op_tally self, inclusive;
};

struct op_call_tree_options {
	const struct op_profile_event *event; /* NULL for all */
	bool lines;
};

/** A zeroed one is empty. It points into its profile. */
struct op_call_tree {
	const struct op_profile *profile;
	OP_ARRAY(struct op_call_function *) functions;
	OP_ARRAY(struct op_call_address) addresses;
	OP_ARRAY(struct op_call_frame) frames;
	OP_ARRAY(struct op_call_stack) stacks; /* sorted by root; several may end in one frame */
	OP_ARRAY(struct op_call_arc) arcs;
	OP_ARRAY(struct op_call_root) roots; /* by class, owner, application and state */
	OP_ARRAY(struct op_call_node) nodes; /* the nodes of one root are contiguous */
	struct op_dict strings; /* equal file names are equal pointers */
};

/** Fill the zeroed @tree from a profile that was @loaded with OP_DETAIL_STACKS. */
int op_call_tree_build(const struct op_profile *profile, const struct op_profile_options *loaded,
		       struct op_call_tree_options options, struct op_error *err,
		       struct op_call_tree *tree);
void op_call_tree_deinit(struct op_call_tree *tree);

static inline const struct op_call_address *op_call_frame_address(const struct op_call_tree *tree,
								  uint32_t frame)
{
	return &tree->addresses.items[tree->frames.items[frame].place];
}

/** A depth-first walk. Start with `{ .top = NODE, .node = OP_CALL_NONE }`. */
struct op_call_walk {
	uint32_t top, node;
	bool leaving; /* each node is visited twice: before its children, and after them */
};

/** Advance @walk to its next visit, starting at `top`. Returns false after leaving `top`. */
bool op_call_walk_next(const struct op_call_tree *tree, struct op_call_walk *walk);
