// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/finder.h"

#include "libcollect/access/calibration.h"
#include "libcollect/access/guards.h"
#include "libcollect/source.h"
#include "libcollect/unwind/table.h"
#include "libutil/dict.h"

struct decoded_image {
	struct op_guarded_code *code; /* NULL until the image's file could be read */
	struct op_dict rules; /* the struct op_access_rule of each link-time address that was hit */
};

struct decoding_finder {
	struct op_access_finder interface;
	struct op_dict images; /* a struct decoded_image for each identity */
};

/* A file that cannot be read now may be readable later, so that failure is not remembered. */
static const struct op_access_rule *find_rule(struct decoding_finder *finder,
					      const struct op_mapping *mapping, uint64_t address)
{
	const struct op_id *id = &mapping->mapped.image_path->image->info.id;
	struct decoded_image *image = op_dict_add(&finder->images, id->bytes, id->len, NULL);
	const uint64_t pc = op_link_time_address(mapping, address);

	if (!image)
		return NULL;
	image->rules.value_size = sizeof(struct op_access_rule);
	struct op_access_rule *rule = op_dict_find(&image->rules, &pc, sizeof(pc));

	if (rule)
		return rule;
	const struct op_elf *elf = op_unwind_elf_of(mapping);

	if (elf && !image->code)
		image->code = op_guarded_code_create(elf);
	if (!elf || !image->code)
		return NULL;
	const struct op_access_rule found = op_access_rule_before(image->code, elf, pc);

	/* What was read from a file that changed meanwhile may be another program's. */
	if (!op_unwind_elf_of(mapping)) {
		op_guarded_code_destroy(OP_TAKE(image->code));
		return NULL;
	}
	rule = op_dict_add(&image->rules, &pc, sizeof(pc), NULL);
	if (rule)
		*rule = found;
	return rule;
}

static enum op_access find_access(struct decoding_finder *finder, const struct op_mapping *mapping,
				  struct op_sample *sample)
{
	if (sample->kind != OP_SAMPLE_USER)
		return OP_ACCESS_IN_KERNEL;
	if (mapping && mapping->anonymous)
		return OP_ACCESS_GENERATED_CODE;
	if (!mapping || !sample->registers || sample->registers->pc != sample->address)
		return OP_ACCESS_UNKNOWN_CODE;
	const struct op_access_rule *rule = find_rule(finder, mapping, sample->address);

	if (!rule)
		return OP_ACCESS_UNKNOWN_CODE;
	if (op_access_has_address(rule->access))
		sample->data_address = op_access_address(rule, sample->registers);
	sample->data_leeway = rule->leeway;
	return rule->access;
}

static void find(struct op_access_finder *interface, const struct op_mapping *mapping,
		 struct op_sample *sample)
{
	sample->access = find_access(OP_CONTAINER_OF(interface, struct decoding_finder, interface),
				     mapping, sample);
}

static void destroy(struct op_access_finder *interface)
{
	struct decoding_finder *finder =
		OP_CONTAINER_OF(interface, struct decoding_finder, interface);

	for (size_t i = 0; i < op_dict_len(&finder->images); i++) {
		struct decoded_image *image = op_dict_at(&finder->images, i);

		op_guarded_code_destroy(image->code);
		op_dict_deinit(&image->rules);
	}
	op_dict_deinit(&finder->images);
	free(finder);
}

int op_access_finder_create(const struct op_event_spec *timer, struct op_error *err,
			    struct op_access_finder **ret)
{
	struct op_skid skid;

	OP_TRY(op_skid_measure(timer, err, &skid));
	OP_TRY(op_skid_check(skid, timer->name, err));
	struct decoding_finder *finder = malloc(sizeof(*finder));

	if (!finder)
		return op_fail_memory(err);
	*finder = (struct decoding_finder){ .interface = { find, destroy },
					    .images.value_size = sizeof(struct decoded_image) };
	*ret = &finder->interface;
	return 0;
}
