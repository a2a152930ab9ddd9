// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/hits.h"

#include "libimage/symbols/names.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

#define OFFSET_MASK ((UINT64_C(1) << OP_ANON_OFFSET_BITS) - 1)

enum { MAX_RECENT = 2048 };
/* The memory of a hit, and of a name without its text, with their tables and their naming. */
enum { HIT_BYTES = 160, NAME_BYTES = 128 };

struct hit {
	struct op_image_path *image_path;
	uint64_t key;
	uint64_t first, last; /* the times of the first and last samples with this key */
	/*
	 * During naming: how many names cover this key, not counting consecutive repeats, and the
	 * checksum of the last of them.
	 */
	uint32_t names, checksum;
	bool spanned; /* one of the named loads was live for all of this key's samples */
	bool name_lost; /* a load that may contain this key has lost its name from the file */
	bool doubted; /* the same, but for good: that load is not in the table either */
	/* During naming: how many loads hold this address, and its names so far; up to 2. */
	uint8_t candidates, given;
	uint32_t given_checksum; /* of the first of those names */
};

/* Identifies a name that was added to an image. It is hashed as bytes, so it has no padding. */
struct given_name {
	uint64_t image, start;
	uint32_t size, checksum;
};

struct naming {
	struct op_jit_hits *hits;
	const struct op_jit_loads *loads;
	int fd;
	bool has_counted_candidates;
	OP_ARRAY(struct hit *) sorted; /* by address */
	OP_ARRAY(uint64_t) addresses; /* the address of each hit in `sorted` */
	int added;
};

static void naming_deinit(struct naming *naming)
{
	op_array_deinit(&naming->sorted);
	op_array_deinit(&naming->addresses);
}

static void release_hits(struct op_dict *by_key)
{
	for (size_t i = 0; i < op_dict_len(by_key); i++)
		op_image_path_release(((struct hit *)op_dict_at(by_key, i))->image_path);
	op_dict_deinit(by_key);
}

void op_jit_hits_deinit(struct op_jit_hits *hits)
{
	for (size_t i = 0; i < hits->recent.len; i++)
		op_image_path_release(hits->recent.items[i].image_path);
	op_array_deinit(&hits->recent);
	release_hits(&hits->by_key);
	op_dict_deinit(&hits->given);
	hits->lack_loads = false;
}

static uint64_t key_of(uint32_t number, uint64_t offset)
{
	return (uint64_t)number << OP_ANON_OFFSET_BITS | (offset & OFFSET_MASK);
}

static struct hit *find_hit(struct op_dict *by_key, struct op_image_path *image_path, uint64_t key)
{
	const uint64_t identity[] = { image_path->image->serial, key };
	struct hit *hit = op_dict_find(by_key, identity, sizeof(identity));

	if (hit || op_dict_len(by_key) >= OP_JIT_MAX_HITS)
		return hit;
	by_key->value_size = sizeof(*hit);
	hit = op_dict_add(by_key, identity, sizeof(identity), NULL);
	if (hit)
		*hit = (struct hit){ .image_path = op_image_path_hold(image_path),
				     .key = key,
				     .first = UINT64_MAX };
	return hit;
}

static bool merge(struct op_jit_hits *hits, const struct op_jit_recent_hit *recent)
{
	struct hit *hit = find_hit(&hits->by_key, recent->image_path, recent->key);

	if (!hit)
		return false;
	hit->first = OP_MIN(hit->first, recent->time);
	hit->last = OP_MAX(hit->last, recent->time);
	return true;
}

bool op_jit_hits_merge(struct op_jit_hits *hits)
{
	for (; hits->recent.len; hits->recent.len--) {
		const struct op_jit_recent_hit *recent = &hits->recent.items[hits->recent.len - 1];

		if (!merge(hits, recent))
			return false;
		op_image_path_release(recent->image_path);
	}
	op_array_deinit(&hits->recent);
	return true;
}

static bool is_known(const struct op_jit_hits *hits, const struct op_jit_recent_hit *recent)
{
	const uint64_t identity[] = { recent->image_path->image->serial, recent->key };

	return op_dict_find(&hits->by_key, identity, sizeof(identity));
}

static bool add_recent(struct op_jit_hits *hits, struct op_jit_recent_hit recent)
{
	hits->changed = true;
	if (!op_may_take(hits->allowance, OP_MEMORY_NAMES, HIT_BYTES))
		return is_known(hits, &recent) && merge(hits, &recent);
	if (hits->recent.len == MAX_RECENT || op_jit_hits_upper_bound(hits) >= OP_JIT_MAX_HITS ||
	    !op_array_push(&hits->recent, recent))
		return op_jit_hits_merge(hits) && merge(hits, &recent);
	op_image_path_hold(recent.image_path);
	return true;
}

uint64_t op_jit_hits_add(struct op_jit_hits *hits, struct op_image_path *image_path,
			 uint64_t offset, uint32_t number, uint64_t time)
{
	const uint64_t key = key_of(number, offset);

	if (number == OP_JIT_NAMELESS || offset > OFFSET_MASK ||
	    !add_recent(hits, (struct op_jit_recent_hit){ image_path, key, time }))
		return key_of(OP_JIT_NAMELESS, offset);
	return key;
}

static uint64_t address_of(const struct hit *hit)
{
	return op_image_address(&hit->image_path->image->info, hit->key);
}

static int compare_hits(const void *left, const void *right)
{
	const uint64_t a = address_of(*(struct hit *const *)left);
	const uint64_t b = address_of(*(struct hit *const *)right);

	return OP_COMPARE(a, b);
}

static bool sort_hits(struct naming *naming)
{
	const struct op_dict *by_key = &naming->hits->by_key;

	for (size_t i = 0; i < op_dict_len(by_key); i++) {
		struct hit *hit = op_dict_at(by_key, i);

		hit->names = hit->candidates = hit->given = 0;
		hit->spanned = false;
		hit->name_lost = hit->doubted;
		if (!op_array_push(&naming->sorted, hit))
			return false;
	}
	op_array_sort(&naming->sorted, compare_hits);
	for (size_t i = 0; i < naming->sorted.len; i++) {
		if (!op_array_push(&naming->addresses, address_of(naming->sorted.items[i])))
			return false;
	}
	return true;
}

bool op_jit_hits_thin_loads(struct op_jit_hits *hits, struct op_jit_loads *loads)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(uint64_t) addresses = { 0 };

	if (!op_jit_hits_merge(hits) || !op_array_reserve(&addresses, op_dict_len(&hits->by_key)))
		return false;
	for (; addresses.len < op_dict_len(&hits->by_key); addresses.len++)
		addresses.items[addresses.len] =
			address_of(op_dict_at(&hits->by_key, addresses.len));
	op_jit_loads_thin(loads, addresses.items,
			  op_sort_unique_u64(addresses.items, addresses.len));
	return true;
}

void op_jit_hits_doubt(struct op_jit_hits *hits, size_t first)
{
	op_jit_hits_merge(hits);
	for (size_t i = first; i < op_dict_len(&hits->by_key); i++)
		((struct hit *)op_dict_at(&hits->by_key, i))->doubted = true;
}

/* The part of @load that is in @hit's image, as keys with @hit's number. */
static struct given_name name_for(const struct hit *hit, const struct op_jit_load *load)
{
	const struct op_live_image *image = hit->image_path->image;
	const uint64_t start = OP_MAX(load->start, image->info.start);

	return (struct given_name){
		.image = image->serial,
		.start = (hit->key & ~OFFSET_MASK) + (start - image->info.start),
		.size = (uint32_t)(OP_MIN(load->end, image->info.end) - start),
		.checksum = load->name.checksum,
	};
}

static bool is_given(const struct naming *naming, struct given_name name)
{
	return op_dict_find(&naming->hits->given, &name, sizeof(name)) != NULL;
}

static bool add_name(struct naming *naming, struct op_image_path *image_path,
		     struct given_name given, const char *text, size_t len)
{
	struct op_name_list *list = &image_path->image->unsaved_names;
	struct op_name name = { given.start, given.size, op_arena_copy(&list->arena, text, len) };

	if (!name.name || !op_array_push(&list->names, name))
		return false;
	/* The next flush must describe the image, even if its samples were all flushed earlier. */
	image_path->counted = true;
	image_path->image->names_were_read = true;
	naming->added++;
	return op_dict_add(&naming->hits->given, &given, sizeof(given), NULL) != NULL;
}

static bool visit_pairs(struct naming *naming,
			bool (*visit)(struct naming *, struct hit *, const struct op_jit_load *))
{
	const struct op_jit_loads *loads = naming->loads;
	const uint64_t *addresses = naming->addresses.items;
	const size_t count = naming->addresses.len;

	for (size_t i = 0; i < loads->all.len; i++) {
		const struct op_jit_load *load = loads->all.items[i];

		for (size_t at = op_lower_bound_u64(addresses, count, load->start);
		     at < count && addresses[at] < load->end; at++) {
			struct hit *hit = naming->sorted.items[at];

			if ((load->late || hit->key >> OP_ANON_OFFSET_BITS == load->number) &&
			    !visit(naming, hit, load))
				return false;
		}
	}
	return true;
}

static bool spans(const struct op_jit_load *load, const struct hit *hit)
{
	return hit->first >= load->loaded_at && hit->last < load->unloaded_at;
}

static bool count_candidate(OP_UNUSED struct naming *naming, struct hit *hit,
			    OP_UNUSED const struct op_jit_load *load)
{
	hit->candidates += hit->candidates < 2;
	return true;
}

/*
 * Leaving out one of two names would make the other look certain. So a name may be left out only if
 * it is the hit's one candidate, or if the hit is ambiguous without it.
 */
static bool may_leave_out(struct naming *naming, const struct hit *hit,
			  const struct op_jit_load *load)
{
	if (!naming->has_counted_candidates)
		naming->has_counted_candidates = visit_pairs(naming, count_candidate);
	return hit->given > 1 || (hit->candidates == 1 && spans(load, hit) && !hit->doubted &&
				  !naming->hits->lack_loads);
}

static void note_given(struct hit *hit, const struct op_jit_load *load)
{
	if (!hit->given)
		hit->given_checksum = load->name.checksum;
	hit->given = hit->given > 1 || hit->given_checksum != load->name.checksum ? 2 : 1;
}

static bool name_hit(struct naming *naming, struct hit *hit, const struct op_jit_load *load)
{
	const struct given_name given = name_for(hit, load);
	char text[OP_JIT_NAME_MAX];

	if (hit->last < load->loaded_at || hit->first >= load->unloaded_at)
		return true;
	if (is_given(naming, given)) {
		note_given(hit, load);
		return true;
	}
	/* The text is copied once more when it is flushed. */
	if (!op_may_take(naming->hits->allowance, OP_MEMORY_NAMES,
			 NAME_BYTES + 2 * load->name.len) &&
	    may_leave_out(naming, hit, load))
		return true;
	/*
	 * If the file was rewritten, the name is gone. Record that, so that another load at this
	 * address is not reported as the only candidate.
	 */
	if (op_read_at(naming->fd, text, load->name.len, load->name.offset) < 0 ||
	    op_crc32(0, text, load->name.len) != load->name.checksum) {
		hit->name_lost = true;
		return true;
	}
	note_given(hit, load);
	return add_name(naming, hit->image_path, given, text, load->name.len);
}

/*
 * Count the names that cover @hit. A name covers its function's whole range, including hits from
 * times when other code was there. A function that returns to an address has several loads with one
 * name, and it is enough that one of them was live for all of the hit's samples.
 */
static bool check_hit(struct naming *naming, struct hit *hit, const struct op_jit_load *load)
{
	if (is_given(naming, name_for(hit, load))) {
		hit->names += !hit->names || hit->checksum != load->name.checksum;
		hit->checksum = load->name.checksum;
		hit->spanned |= spans(load, hit);
	}
	return true;
}

static bool mark_misnamed(struct naming *naming)
{
	for (size_t i = 0; i < naming->sorted.len; i++) {
		const struct hit *hit = naming->sorted.items[i];
		const struct given_name mark = { hit->image_path->image->serial, hit->key, 1, 0 };

		if (hit->names == 1 && (!hit->spanned || hit->name_lost) &&
		    !is_given(naming, mark) &&
		    !add_name(naming, hit->image_path, mark, OP_JIT_UNKNOWN,
			      strlen(OP_JIT_UNKNOWN)))
			return false;
	}
	return true;
}

static void sort_names(const struct naming *naming)
{
	OP_AUTO(op_intmap_deinit) struct op_intmap done = { 0 };

	for (size_t i = 0; i < naming->sorted.len; i++) {
		struct op_live_image *image = naming->sorted.items[i]->image_path->image;

		if (op_intmap_get(&done, image->serial))
			continue;
		op_array_sort(&image->unsaved_names.names, op_compare_names);
		/* Without the memory to note the image, its names are only sorted again. */
		op_intmap_put(&done, image->serial, image);
	}
}

/* A jitdump is in time order, so no later record can rename a hit that precedes its last one. */
static bool is_final(const struct hit *hit, const struct op_jit_loads *loads)
{
	return hit->names && hit->last < loads->last_event;
}

static void drop_final_hits(struct op_jit_hits *hits, const struct op_jit_loads *loads)
{
	struct op_dict kept = { 0 };

	for (size_t i = 0; i < op_dict_len(&hits->by_key); i++) {
		const struct hit *hit = op_dict_at(&hits->by_key, i);

		if (is_final(hit, loads))
			continue;
		struct hit *copy = find_hit(&kept, hit->image_path, hit->key);

		if (!copy) {
			release_hits(&kept);
			return;
		}
		*copy = *hit;
	}
	release_hits(&hits->by_key);
	hits->by_key = kept;
}

int op_jit_hits_name(struct op_jit_hits *hits, const struct op_jit_loads *loads, int fd)
{
	OP_AUTO(naming_deinit) struct naming naming = { .hits = hits, .loads = loads, .fd = fd };

	if (!loads->all.len)
		return 0;
	/* The set of given names only avoids harmless duplicates, so empty it when it is large. */
	if (op_dict_len(&hits->given) > OP_JIT_MAX_HITS)
		op_dict_deinit(&hits->given);
	const bool done = op_jit_hits_merge(hits) && sort_hits(&naming) &&
			  visit_pairs(&naming, name_hit) && visit_pairs(&naming, check_hit) &&
			  mark_misnamed(&naming);

	if (naming.added)
		sort_names(&naming);
	if (!done)
		return -ENOMEM;
	if (loads->last_event)
		drop_final_hits(hits, loads);
	return naming.added;
}
