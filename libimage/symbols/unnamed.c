// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/unnamed.h"

#include "libimage/elf/arm_index.h"
#include "libimage/elf/frame_ranges.h"
#include "libimage/internal.h"
#include "libimage/symbols/plt.h"
#include "libutil/cleanup.h"

/* The addresses that have no name, and the range that is found for each. */
struct search {
	const struct op_elf *elf;
	uint64_t *addresses;
	struct op_name *functions;
	size_t count;
	uint64_t offers_left;
	bool found_any;
};

static void search_deinit(struct search *search)
{
	free(search->addresses);
	free(search->functions);
}

static bool is_in_plt(const struct op_elf *elf, uint64_t address)
{
	for (size_t i = 0; i < elf->sections.len; i++) {
		const GElf_Shdr *section = &elf->sections.items[i];

		if (address - section->sh_addr < section->sh_size &&
		    op_is_plt_section(elf, section))
			return true;
	}
	return false;
}

static void offer_range(void *context, uint64_t start, uint64_t size)
{
	struct search *search = context;
	size_t at = op_lower_bound_u64(search->addresses, search->count, start);

	/* One entry describes all the stubs of a PLT, so its range is no function. */
	if (at == search->count || search->addresses[at] - start >= size || !search->offers_left ||
	    is_in_plt(search->elf, start))
		return;
	for (; at < search->count && search->addresses[at] - start < size && search->offers_left;
	     at++, search->offers_left--) {
		struct op_name *function = &search->functions[at];

		if (!function->name || size < function->size)
			*function = (struct op_name){ start, size, "" };
		search->found_any = true;
	}
}

static void offer_arm_ranges(struct search *search)
{
	struct op_arm_index_entry entry = { 0 };

	for (size_t i = 0; i < search->count && search->addresses[i] < UINT32_MAX; i++) {
		if (search->addresses[i] >= entry.end &&
		    op_arm_index_find(search->elf, (uint32_t)search->addresses[i], &entry) &&
		    op_arm_index_is_one_function(search->elf, entry))
			offer_range(search, entry.start, entry.end - entry.start);
	}
}

int op_match_unnamed_functions(const struct op_address_query *query, struct op_error *err,
			       struct op_name *ret)
{
	enum {
		MAX_OVERLAP = 8
	}; /* a sound table has no overlaps, and a crafted one must end soon */
	OP_AUTO(search_deinit) struct search search = {
		.elf = &query->binary->elf,
		.addresses = calloc(query->count + 1, sizeof(*search.addresses)),
		.functions = calloc(query->count + 1, sizeof(*search.functions)),
	};

	if (!search.addresses || !search.functions)
		return op_fail_memory(err);
	for (size_t i = 0; i < query->count; i++) {
		if (!ret[i].name)
			search.addresses[search.count++] = query->addresses[i];
	}
	search.offers_left = (uint64_t)search.count * MAX_OVERLAP;
	if (search.count)
		op_elf_frame_ranges_near(search.elf, search.addresses, search.count, offer_range,
					 &search);
	if (search.elf->header.e_machine == EM_ARM)
		offer_arm_ranges(&search);
	if (!search.found_any)
		return 0;
	struct op_address_query nameless = *query;

	nameless.addresses = search.addresses;
	nameless.count = search.count;
	OP_TRY(op_clip_to_symbols(&nameless, err, search.functions));
	for (size_t i = 0, next = 0; i < query->count; i++) {
		if (!ret[i].name)
			ret[i] = search.functions[next++];
	}
	return 0;
}
