// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/binaries.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>

#include "libcollect/maps/mapped_file.h"
#include "libimage/identity.h"
#include "libmachine/record_clock.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define DELETED " (deleted)"

/* How long after its last record a recording of this boot may have been written. */
#define WRITING_TIME (60 * OP_NS_PER_SECOND)

enum { MAX_PATHS = 1 << 20 };

/* This is part of a hash key, so it must have no padding. */
struct inode {
	uint64_t device, number, generation;
};

struct surveyed_path {
	struct inode inode;
	bool has_several;
};

struct known_file {
	/*
	 * A mapping made before `changed`, when the local file last changed, gets the nameless
	 * image `before`. A later one gets `after`.
	 */
	struct op_image_path *before, *after;
	int64_t changed;
};

/* The file at a recorded path on this machine. */
struct local_file {
	int fd;
	struct op_binary *binary;
	struct stat status;
};

static void local_file_deinit(struct local_file *file)
{
	op_binary_close(OP_TAKE(file->binary));
	op_close_at(&file->fd);
}

static bool open_local(const char *path, struct local_file *file)
{
	local_file_deinit(file);
	file->fd = op_open_regular(AT_FDCWD, path, 0);
	return file->fd >= 0 && fstat(file->fd, &file->status) == 0 &&
	       op_binary_open_fd(file->fd, path, NULL, &file->binary) == 0;
}

/* Does @binary have the build-id @id? perf keeps only the first 20 bytes of a longer one. */
static bool has_id(const struct op_binary *binary, const struct op_id *id)
{
	const struct op_id own = op_id_of_build(&op_binary_image(binary)->id);

	return op_id_equal(&own, id) ||
	       (id->len == OP_PERF_BUILD_ID_MAX && own.kind == id->kind && own.len > id->len &&
		!memcmp(own.bytes, id->bytes, id->len));
}

/* A mapping of code, read as a segment of a program that runs at its link-time address. */
struct mapped_layout {
	struct op_segment segment;
	struct op_image image;
};

/*
 * Does @map look like a program whose file offsets patchelf has shifted? Linkers load a 64-bit
 * program's file at 4 MB, and patchelf, which keeps the build-id, moves that start a little lower.
 */
static bool looks_shifted(const struct op_map *map)
{
	return map->start - map->offset >= 3 << 20 && map->start - map->offset < 4 << 20;
}

static void describe_mapping(const struct op_map *map, struct op_id id, const char *path,
			     struct mapped_layout *ret)
{
	ret->segment = (struct op_segment){ map->offset, map->end - map->start, map->start };
	ret->image = (struct op_image){ .id = id,
					.kind = OP_IMAGE_FILE,
					.name = path,
					.segments = &ret->segment,
					.segment_count = 1 };
}

/* Is @binary of the build @id, with its code where @map found it? */
static bool fits(const struct op_binary *binary, const struct op_id *id, const struct op_map *map)
{
	const struct op_elf *elf = op_binary_elf(binary);
	struct mapped_layout layout;

	describe_mapping(map, *id, "", &layout);
	return has_id(binary, id) && (!(looks_shifted(map) || op_elf_was_shifted(elf)) ||
				      op_elf_has_layout(elf, &layout.image));
}

static bool open_cached(const struct op_perf_data_files *files, const struct op_id *id,
			struct local_file *file)
{
	static const char *const leaves[] = { "/elf", "/vdso", "" };
	const struct op_id_text hex = op_id_text(id);
	char path[PATH_MAX];

	for (size_t i = 0; files->cache && i < OP_COUNT_OF(leaves); i++) {
		snprintf(path, sizeof(path), "%s/.build-id/%.2s/%s%s", files->cache, hex.text,
			 hex.text + 2, leaves[i]);
		if (open_local(path, file) && has_id(file->binary, id))
			return true;
	}
	return false;
}

/* Add @binary's image under the recorded @path, and remember the local file to read names from. */
static struct op_image_path *add_found(struct op_perf_data_files *files, struct op_images *images,
				       struct op_binary *binary, const char *path)
{
	struct op_image info = *op_binary_image(binary);

	if (!strcmp(path, OP_VDSO_NAME)) {
		info.kind = OP_IMAGE_VDSO;
		info.id = op_image_unmarked_id(&info);
	}
	const char **location = op_dict_add(&files->locations, &info.id, sizeof(info.id), NULL);

	if (!location)
		return NULL;
	*location = *location ?: op_arena_strdup(&files->locations.arena, info.name);
	info.name = path;
	return *location ? op_images_add_path(images, op_images_add(images, &info), path) : NULL;
}

static struct op_image_path *add_missing(struct op_images *images, struct op_id id,
					 const char *path)
{
	const struct op_image info = { .id = id, .kind = OP_IMAGE_FILE, .name = path };

	return op_images_add_path(images, op_images_add(images, &info), path);
}

/*
 * Add the image of a build for which no file was found. A shifted program keeps its mapping as its
 * layout, so that a report can later name it from any file of the same build.
 */
static struct op_image_path *add_missing_build(struct op_images *images, const struct op_id *id,
					       const struct op_map *map, const char *path)
{
	struct mapped_layout layout;

	if (!looks_shifted(map))
		return add_missing(images, *id, path);
	describe_mapping(map, op_id_moved(id, map->start - map->offset), path, &layout);
	return op_images_add_path(images, op_images_add(images, &layout.image), path);
}

static int64_t nanoseconds(struct timespec time)
{
	const int64_t limit = INT64_MAX / OP_NS_PER_SECOND - 1;
	const int64_t seconds = time.tv_sec;

	return OP_MAX(OP_MIN(seconds, limit), 0) * OP_NS_PER_SECOND + time.tv_nsec;
}

static bool is_mapped_file(const struct op_perf_data_files *files, const struct local_file *file,
			   const struct op_map *map)
{
	/* File systems write an int here, though the request is declared with a long. */
	uint32_t generation[2] = { 0 };

	return op_is_mapped_inode(file->fd, &file->status, map) &&
	       (!files->generation || ioctl(file->fd, FS_IOC_GETVERSION, generation) < 0 ||
		generation[0] == files->generation);
}

/*
 * The build-id of @path in perf's table; none if the recording mapped several files at that path.
 * perf makes the table at the end of a recording, from whichever file is at each path then.
 */
static struct op_id id_from_table(const struct op_perf_data_files *files, const char *path)
{
	const struct surveyed_path *seen = op_dict_find(&files->paths, path, strlen(path));

	return seen && seen->has_several ? (struct op_id){ 0 } :
					   op_perf_data_build_id(files->header, path);
}

/*
 * The time from which the table's build-id is right for @file. If the file was rewritten or
 * replaced while perf ran, the table has only its last build, and earlier mappings were of another.
 */
static int64_t table_valid_from(const struct op_perf_data_files *files,
				const struct local_file *file, const struct op_map *map)
{
	/*
	 * For the inode that was mapped use the mtime: perf's hard link into its cache changes the
	 * ctime.
	 */
	int64_t changed =
		nanoseconds(!map->inode || is_mapped_file(files, file, map) ? file->status.st_mtim :
									      file->status.st_ctim);

	return files->is_dated && changed <= files->utc_end ? changed : INT64_MIN;
}

static void identify(struct op_perf_data_files *files, struct op_images *images,
		     const struct op_map *map, const char *path, struct known_file *known)
{
	const uint64_t numbers[] = { files->salt, map->device, map->inode, files->generation };
	const struct op_id id = map->id.len ? map->id : id_from_table(files, map->path);
	OP_AUTO(local_file_deinit) struct local_file file = { .fd = -1 };
	const bool is_here = open_local(path, &file);

	known->before =
		add_missing(images, op_synthetic_id(path, numbers, OP_COUNT_OF(numbers)), path);
	known->after = known->before;
	known->changed = INT64_MIN;
	if (id.len && is_here && fits(file.binary, &id, map)) {
		known->after = add_found(files, images, file.binary, path);
		if (!map->id.len)
			known->changed = table_valid_from(files, &file, map);
	} else if (id.len) {
		known->after = open_cached(files, &id, &file) && fits(file.binary, &id, map) ?
				       add_found(files, images, file.binary, path) :
				       add_missing_build(images, &id, map, path);
	} else if (is_here && files->is_dated && is_mapped_file(files, &file, map)) {
		known->after = add_found(files, images, file.binary, path);
		known->changed = nanoseconds(file.status.st_ctim);
	}
}

static struct op_image_path *identify_vdso(struct op_perf_data_files *files, struct op_maps *maps,
					   struct op_change change)
{
	const char *arch = files->header->arch ?: "";
	const bool is_wide = change.map.start > UINT32_MAX;
	const bool is_compat = !is_wide && (strstr(arch, "64") || !strcmp(arch, "s390x"));
	OP_AUTO(local_file_deinit) struct local_file file = { .fd = -1 };
	struct op_id *id = &change.map.id;

	if (!id->len)
		*id = op_perf_data_build_id(files->header, is_compat ? "[vdso32]" : OP_VDSO_NAME);
	if (id->len && open_cached(files, id, &file))
		return add_found(files, &maps->images, file.binary, OP_VDSO_NAME);
	/*
	 * Without an id, op_vdsos_resolve() would use this machine's vdso or read a live process's.
	 * Ours is right only for this boot and word size, so otherwise make up an id.
	 */
	if (!id->len && !(files->is_this_boot && is_wide == (sizeof(void *) == 8)))
		*id = op_synthetic_id(OP_VDSO_NAME, (const uint64_t[]){ files->salt, is_wide }, 2);
	return op_vdsos_resolve(&maps->vdsos, &maps->images, &change);
}

static struct known_file *find_known(struct op_perf_data_files *files, const struct op_map *map)
{
	const struct inode inode = { map->device, map->inode, files->generation };
	OP_AUTO(op_buffer_deinit) struct op_buffer key = { 0 };

	op_buffer_add(&key, &inode, sizeof(inode));
	op_buffer_add(&key, &map->id, sizeof(map->id));
	op_buffer_add_string(&key, map->path);
	if (!strcmp(map->path, OP_VDSO_NAME))
		op_buffer_add_le(&key, map->start > UINT32_MAX, 1);
	if (key.failed || op_dict_len(&files->known) > MAX_PATHS)
		return NULL;
	return op_dict_add(&files->known, key.data, key.len, NULL);
}

struct op_image_path *op_perf_data_files_resolve(struct op_perf_data_files *files,
						 struct op_maps *maps,
						 const struct op_change *change)
{
	const struct op_map *map = &change->map;
	struct known_file *known = find_known(files, map);

	if (!known)
		return NULL;
	if (!known->after && !strcmp(map->path, OP_VDSO_NAME)) {
		known->before = known->after =
			op_image_path_hold(identify_vdso(files, maps, *change));
	} else if (!known->after) {
		size_t mark = op_has_suffix(map->path, DELETED) ? strlen(DELETED) : 0;
		OP_AUTO_FREE char *path = strndup(map->path, strlen(map->path) - mark);

		if (path)
			identify(files, &maps->images, map, path, known);
		op_image_path_hold(known->before);
		op_image_path_hold(known->after);
	}
	return (int64_t)change->time + files->utc_offset < known->changed ? known->before :
									    known->after;
}

void op_perf_data_files_init(struct op_perf_data_files *files,
			     const struct op_perf_data_header *header, const char *cache,
			     uint64_t salt)
{
	*files = (struct op_perf_data_files){
		.header = header,
		.cache = cache,
		.salt = salt,
		.paths.value_size = sizeof(struct surveyed_path),
		.known.value_size = sizeof(struct known_file),
		.locations.value_size = sizeof(const char *),
	};
}

void op_perf_data_files_deinit(struct op_perf_data_files *files)
{
	op_dict_deinit(&files->paths);
	op_dict_deinit(&files->known);
	op_dict_deinit(&files->locations);
}

int op_perf_data_files_survey(struct op_perf_data_files *files, const struct op_map *map,
			      uint32_t generation, struct op_error *err)
{
	bool added;

	if (!map->inode)
		return 0;
	if (op_dict_len(&files->paths) == MAX_PATHS)
		return op_fail(err, EBADMSG, "it maps too many files");
	struct surveyed_path *seen =
		op_dict_add(&files->paths, map->path, strlen(map->path), &added);

	if (!seen)
		return op_fail_memory(err);
	/* The mappings that perf reads from /proc have no generation. */
	seen->has_several |=
		!added &&
		(seen->inode.device != map->device || seen->inode.number != map->inode ||
		 (generation && seen->inode.generation && seen->inode.generation != generation));
	seen->inode =
		(struct inode){ map->device, map->inode, generation ?: seen->inode.generation };
	return 0;
}

static bool is_this_machine(const struct op_perf_data_header *header)
{
	struct utsname system;

	return uname(&system) == 0 && header->host && header->release && header->arch &&
	       !strcmp(header->host, system.nodename) && !strcmp(header->release, system.release) &&
	       !strcmp(header->arch, system.machine);
}

void op_perf_data_files_date(struct op_perf_data_files *files, uint64_t last_time, int64_t written)
{
	if (!last_time || !is_this_machine(files->header))
		return;
	/*
	 * Record times count from about boot. If the file's mtime is close to the last record's
	 * time counted from this boot, the recording was made during this boot.
	 */
	const int64_t by_boot = op_now(CLOCK_REALTIME) - op_record_clock();
	const int64_t by_file = written - (int64_t)last_time;

	files->is_this_boot = by_file > by_boot - WRITING_TIME && by_file < by_boot + WRITING_TIME;
	files->is_dated = files->is_this_boot || files->header->has_clock;
	if (files->header->has_clock)
		files->utc_offset = files->header->utc_offset;
	else if (files->is_this_boot)
		files->utc_offset = OP_MIN(by_boot, by_file);
	files->utc_end = files->utc_offset + (int64_t)last_time;
}

void op_perf_data_mention_unidentified(const struct op_images *images,
				       const struct op_notices *notices)
{
	const char *example = NULL;
	size_t count = 0;

	for (size_t i = 0; i < images->all.len; i++) {
		const struct op_live_image *image = images->all.items[i];

		if (image->info.kind != OP_IMAGE_FILE || image->info.id.kind != OP_ID_SYNTHETIC ||
		    image->info.name[0] != '/' || !image->paths || !image->paths->counted)
			continue;
		example = example ?: image->info.name;
		count++;
	}
	if (count)
		op_notify(notices, "Record with perf record --buildid-mmap.",
			  "%s%s will have no names: the recording does not show which build ran",
			  example, count > 1 ? " and other files" : "");
}

int op_perf_data_files_name_keys(const struct op_perf_data_files *files,
				 const struct op_image *image, const uint64_t *keys, size_t count,
				 struct op_error *err, struct op_name_list *list)
{
	const char *const *location =
		op_dict_find(&files->locations, &image->id, sizeof(image->id));
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;

	if (!location || op_binary_open(*location, NULL, &binary) < 0 ||
	    !op_binary_is_image(binary, image))
		return 0;
	OP_TRY(op_binary_name_keys(binary, image->kind, "", keys, count, err, list));
	return 1;
}
