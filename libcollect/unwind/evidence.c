// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/evidence.h"

#include "libcollect/unwind/code.h"
#include "libcollect/unwind/table.h"

enum {
	/* These limit the search for the call that entered a function. */
	MAX_SCANNED_WORDS = 64,
	MAX_ENTRIES_TRIED = 4,
};

/** A word that may be a return address, and what precedes it. */
struct site {
	uint64_t address;
	const struct op_mapping *mapping; /* NULL if the address is in no code */
	struct op_call call;
};

static struct site site_of(const struct op_address_space *space,
			   const struct op_native_frame *frame, uint64_t word)
{
	struct site site = { .address = word & frame->state->address_mask,
			     .call.kind = OP_CALL_NONE };

	site.mapping = op_address_space_find(space, site.address - 1);
	if (site.mapping)
		site.call = op_call_before(site.mapping, frame->state->arch, site.address);
	return site;
}

/* Only a signal handler returns to an address that follows no call. */
static bool can_be_returned_to(const struct site *site, const struct op_arch *arch)
{
	return site->mapping &&
	       (site->call.kind != OP_CALL_NONE ||
		op_layout_at(site->mapping, arch, site->address, true).kind == OP_LAYOUT_SIGNAL);
}

static bool has_rule(const struct site *site, const struct op_arch *arch)
{
	return op_unwind_rule_at(site->mapping, arch, site->address - 1)->kind == OP_RULE_FRAME;
}

static bool is_in_image_of(const struct site *site, const struct op_mapping *mapping)
{
	return site->mapping && !site->mapping->anonymous &&
	       site->mapping->mapped.image_path->image == mapping->mapped.image_path->image;
}

/** The search for one frame's caller. */
struct search {
	struct op_native_frame *frame;
	const struct op_arch *arch;
	const struct op_address_space *space;
	const struct op_mapping *mapping;
	size_t entries_tried;
	/* The caller that the last attempt gave. */
	struct op_native_frame next;
	struct site site;
};

/* Tries @layout, or the frame record if that is NULL. The search's own frame stays as it is. */
static bool attempt(struct search *search, const struct op_layout *layout)
{
	search->next = *search->frame;
	const enum op_step step = layout ? op_step_by_layout(&search->next, layout) :
					   op_step_by_frame_pointer(&search->next);

	search->frame->needed_up_to = search->next.needed_up_to;
	if (step != OP_STEP_CALLER)
		return false;
	search->site = site_of(search->space, search->frame, search->next.registers.pc);
	return can_be_returned_to(&search->site, search->arch);
}

/*
 * If the call at @site leads to the frame's pc, the code on the way says where the return address
 * is. @site may be left over from an earlier call, so that address must follow a like call too.
 */
static bool attempt_entry(struct search *search, struct site site)
{
	if (site.call.kind != OP_CALL_DIRECT || !is_in_image_of(&site, search->mapping) ||
	    search->entries_tried++ >= MAX_ENTRIES_TRIED)
		return false;
	const struct op_layout layout = op_layout_from_entry(
		search->mapping, search->arch, search->frame->registers.pc, site.call.target);

	return layout.kind == OP_LAYOUT_CERTAIN && attempt(search, &layout) &&
	       search->site.call.kind == OP_CALL_DIRECT &&
	       search->site.call.target == site.call.target;
}

/* Might the call before the attempt's return address have led to the frame's pc? */
static bool call_may_lead_here(const struct search *search)
{
	const struct site *site = &search->site;

	if (site->call.kind != OP_CALL_DIRECT)
		return true;
	if (!is_in_image_of(site, search->mapping))
		return op_call_may_leave_image(site->mapping, search->arch, site->address);
	return op_layout_from_entry(search->mapping, search->arch, search->frame->registers.pc,
				    site->call.target)
		       .kind != OP_LAYOUT_UNREACHABLE;
}

static bool follow_code_to_return(struct search *search, const struct op_layout *layout)
{
	switch (layout->kind) {
	case OP_LAYOUT_CERTAIN:
		return attempt(search, layout);
	case OP_LAYOUT_PAST_CALL:
		return attempt(search, layout) &&
		       (op_layout_has_frame_record(search->frame, layout) ||
			call_may_lead_here(search));
	case OP_LAYOUT_DOUBTFUL:
		return attempt(search, layout) &&
		       (op_layout_has_frame_record(search->frame, layout) ||
			attempt_entry(search, search->site));
	case OP_LAYOUT_RECORD:
		if (!attempt(search, NULL))
			return false;
		search->next.sp_is_lower_bound = true;
		return true;
	case OP_LAYOUT_DISPATCH:
		/*
		 * A compiled function might be jumping within itself, with its frame still there.
		 * So the caller must be an interpreter's own code, which no compiler would have
		 * written.
		 */
		return attempt(search, layout) && search->site.call.kind == OP_CALL_INDIRECT &&
		       is_in_image_of(&search->site, search->mapping) &&
		       !has_rule(&search->site, search->arch) &&
		       op_layout_at(search->site.mapping, search->arch, search->site.address, true)
				       .kind == OP_LAYOUT_RECORD;
	default:
		return false;
	}
}

static bool follow_code_from_entry(struct search *search)
{
	struct op_native_frame *frame = search->frame;
	const struct op_arch *arch = search->arch;
	uint64_t word;

	if (arch->link_register && frame->pc_is_exact &&
	    attempt_entry(search, site_of(search->space, frame,
					  frame->registers.values[arch->link_register])))
		return true;
	if (attempt(search, NULL) && attempt_entry(search, search->site))
		return true;
	for (uint64_t i = 0; i < MAX_SCANNED_WORDS && search->entries_tried < MAX_ENTRIES_TRIED &&
			     op_frame_read(frame, *op_frame_sp(frame) + i * arch->word_size, &word);
	     i++) {
		if (attempt_entry(search, site_of(search->space, frame, word)))
			return true;
	}
	return false;
}

enum op_step op_step_by_evidence(struct op_native_frame *frame,
				 const struct op_address_space *space,
				 const struct op_mapping *mapping, const struct op_layout *layout)
{
	struct search search = {
		.frame = frame, .arch = frame->state->arch, .space = space, .mapping = mapping
	};

	if (follow_code_to_return(&search, layout) || follow_code_from_entry(&search)) {
		*frame = search.next;
		return OP_STEP_CALLER;
	}
	/* The code that starts a thread never returns, and clears the frame pointer. */
	return layout->kind == OP_LAYOUT_UNKNOWN && op_frame_chain_has_ended(frame) ?
		       OP_STEP_END :
		       OP_STEP_FAILED;
}

/* Does a word below the frame record look like the return address of a call through a pointer? */
static bool has_nearer_caller(struct op_native_frame *frame, const struct op_address_space *space)
{
	/* A leaf may have saved some registers. Other code has at least aligned the stack. */
	const uint64_t words = frame->pc_is_exact ? 8 : 2;
	const struct op_arch *arch = frame->state->arch;
	uint64_t word;

	for (uint64_t i = 0; i < words; i++) {
		const uint64_t slot = *op_frame_sp(frame) + i * arch->word_size;

		if (slot >= *op_frame_fp(frame) || !op_frame_read(frame, slot, &word))
			break;
		const struct site site = site_of(space, frame, word);

		if (site.call.kind == OP_CALL_INDIRECT && has_rule(&site, arch))
			return true;
	}
	return false;
}

/* Does the link register hold another call from compiled code than the frame record does? */
static bool has_other_link(struct op_native_frame *frame, const struct op_address_space *space,
			   uint64_t return_address)
{
	const struct op_arch *arch = frame->state->arch;

	if (!arch->link_register || !frame->pc_is_exact)
		return false;
	const struct site site =
		site_of(space, frame, frame->registers.values[arch->link_register]);

	return site.address != return_address && site.call.kind == OP_CALL_INDIRECT &&
	       has_rule(&site, arch);
}

/*
 * A JIT compiler that keeps frame pointers is trusted between its own frames. But if the record
 * returns to compiled code, it may be that of a compiled function which called frameless code.
 */
enum op_step op_step_out_of_generated_code(struct op_native_frame *frame,
					   const struct op_address_space *space)
{
	const struct op_arch *arch = frame->state->arch;
	struct op_native_frame next = *frame;
	const enum op_step step = op_step_by_frame_pointer(&next);

	if (step != OP_STEP_CALLER)
		return step;
	const struct site site = site_of(space, frame, next.registers.pc);

	if (!can_be_returned_to(&site, arch) || has_other_link(frame, space, site.address))
		return OP_STEP_FAILED;
	if (has_rule(&site, arch) &&
	    ((site.call.kind == OP_CALL_DIRECT &&
	      !op_call_may_leave_image(site.mapping, arch, site.address)) ||
	     has_nearer_caller(frame, space)))
		return OP_STEP_FAILED;
	*frame = next;
	return OP_STEP_CALLER;
}
