// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/helper/mounts.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/macros.h"
#include "libutil/text.h"

#define BURST_TIME (2 * OP_NS_PER_MS)

/*
 * Each name has a blank on both sides. An overlay is as local as its layers, which are among the
 * other mounts.
 */
static const char local_types[] =
	" bcachefs binder binfmt_misc bpf btrfs cgroup cgroup2 configfs cramfs debugfs devpts"
	" devtmpfs efivarfs erofs exfat ext2 ext3 ext4 f2fs functionfs fusectl hugetlbfs iso9660"
	" jffs2 mqueue nfsd nsfs overlay proc pstore ramfs romfs rootfs rpc_pipefs securityfs"
	" selinuxfs squashfs sysfs tmpfs tracefs ubifs vfat xfs zfs ";

/* These five are not in every version of linux/magic.h. */
#define BCACHEFS_MAGIC_NUMBER 0xca451a4e
#define EROFS_MAGIC_NUMBER 0xe0f5e1e2
#define UBIFS_MAGIC_NUMBER 0x24051905
#define XFS_MAGIC_NUMBER 0x58465342
#define ZFS_MAGIC_NUMBER 0x2fc12fc1

bool op_is_on_local_file_system(int fd)
{
	static const uint32_t local[] = {
		BCACHEFS_MAGIC_NUMBER, BTRFS_SUPER_MAGIC, CRAMFS_MAGIC,	    EROFS_MAGIC_NUMBER,
		EXT4_SUPER_MAGIC,      F2FS_SUPER_MAGIC,  HUGETLBFS_MAGIC,  JFFS2_SUPER_MAGIC,
		MSDOS_SUPER_MAGIC,     RAMFS_MAGIC,	  SQUASHFS_MAGIC,   TMPFS_MAGIC,
		UBIFS_MAGIC_NUMBER,    XFS_MAGIC_NUMBER,  ZFS_MAGIC_NUMBER,
	};
	struct statfs system;

	if (fstatfs(fd, &system) < 0)
		return false;
	for (size_t i = 0; i < OP_COUNT_OF(local); i++) {
		if ((uint32_t)system.f_type == local[i])
			return true;
	}
	return false;
}

static void forget_table(struct op_mount_table *table)
{
	fclose_at(&table->file);
	op_array_deinit(&table->local_devices);
	*table = (struct op_mount_table){ 0 };
}

void op_mounts_trim(struct op_mounts *mounts)
{
	for (size_t i = 0; i < OP_MOUNT_TABLES; i++)
		forget_table(&mounts->others[i]);
	if (mounts->ours.file)
		return;
	/* A table that could not be opened has no first mount, and shows nothing to be remote. */
	mounts->had_remote |= mounts->ours.first_mount != 0;
	forget_table(&mounts->ours);
}

void op_mounts_deinit(struct op_mounts *mounts)
{
	op_mounts_trim(mounts);
	forget_table(&mounts->ours);
}

/*
 * A line of mountinfo is "ID PARENT MAJOR:MINOR ROOT POINT OPTIONS... - TYPE SOURCE OPTIONS".
 * Returns false if the mount may be remote.
 */
static bool add_mount(struct op_mount_table *table, char *line, bool *has_root)
{
	enum { ID, PARENT, DEVICE, ROOT, POINT, FIELD_COUNT };
	char *type = strstr(line, " - ");
	char *fields[FIELD_COUNT], *minor;

	if (!type)
		return false;
	*type = '\0';
	type += strlen(" -");
	for (size_t i = 0; i < FIELD_COUNT; i++)
		fields[i] = strsep(&line, " ");
	const char *type_end = strchr(type + 1, ' ');

	if (!fields[POINT] || !type_end)
		return false;
	if (!table->first_mount)
		table->first_mount = strtoull(fields[ID], NULL, 10);
	*has_root |= !strcmp(fields[POINT], "/");
	/* systemd has an automount in /proc/sys, where no code is and so no path of ours leads. */
	if (!memmem(local_types, sizeof(local_types), type, (size_t)(type_end + 1 - type)))
		return op_skip_prefix(type, " autofs ") && op_skip_prefix(fields[POINT], "/proc/");
	const unsigned int major = (unsigned int)strtoul(fields[DEVICE], &minor, 10);
	const uint64_t device = makedev(major, (unsigned int)strtoul(minor + !!*minor, NULL, 10));

	return op_array_push(&table->local_devices, device);
}

/* @table takes @file over. */
static void read_table(struct op_mount_table *table, FILE *file)
{
	OP_AUTO_FREE char *line = NULL;
	bool all_local = true, has_root = false;
	size_t size = 0;

	forget_table(table);
	table->is_known = true;
	if (!file)
		return;
	rewind(file);
	while (getline(&line, &size, file) > 0)
		all_local &= add_mount(table, line, &has_root);
	/* The table of a process in a chroot may leave out the mount that its root is on. */
	if (all_local && has_root)
		table->file = file;
	else
		fclose(file);
}

static const struct op_mount_table *refreshed(struct op_mount_table *table)
{
	struct pollfd change = { .fd = table->file ? fileno(table->file) : -1, .events = POLLPRI };

	if (table->file && poll(&change, 1, 0) > 0)
		read_table(table, OP_TAKE(table->file));
	return table;
}

static const struct op_mount_table *our_table(struct op_mounts *mounts)
{
	if (!mounts->ours.is_known)
		read_table(&mounts->ours, fopen("/proc/self/mountinfo", "re"));
	return refreshed(&mounts->ours);
}

/* Unlike most of /proc/PID, mountinfo can be read without any lock that the process may hold. */
static const struct op_mount_table *find_table(struct op_mounts *mounts, uint32_t tid)
{
	const struct op_mount_table *ours = our_table(mounts);
	char path[32], start[16] = "";

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mountinfo", tid);
	OP_AUTO(fclose_at) FILE *file = tid ? fopen(path, "re") : NULL;

	if (!file)
		return ours;
	const ssize_t got = read(fileno(file), start, sizeof(start) - 1);
	const uint64_t first_mount = got > 0 ? strtoull(start, NULL, 10) : 0;

	if (first_mount == ours->first_mount)
		return ours;
	for (size_t i = 0; i < OP_MOUNT_TABLES; i++) {
		if (mounts->others[i].is_known && mounts->others[i].first_mount == first_mount)
			return refreshed(&mounts->others[i]);
	}
	struct op_mount_table *table = &mounts->others[mounts->next_other++ % OP_MOUNT_TABLES];

	read_table(table, OP_TAKE(file));
	return table;
}

/* A task maps its files in a burst, and each of them is asked about several times. */
static const struct op_mount_table *table_of(struct op_mounts *mounts, uint32_t tid)
{
	const int64_t now = op_record_clock();

	if (tid == mounts->shares_ours.tid && now < mounts->shares_ours.until)
		return our_table(mounts);
	const struct op_mount_table *table = find_table(mounts, tid);

	if (table == &mounts->ours) {
		mounts->shares_ours.tid = tid;
		mounts->shares_ours.until = now + BURST_TIME;
	}
	return table;
}

bool op_mounts_are_local(struct op_mounts *mounts, uint32_t tid)
{
	return !mounts->had_remote && our_table(mounts)->file &&
	       (!tid || table_of(mounts, tid)->file);
}

static bool lists_device(const struct op_mount_table *table, uint64_t device)
{
	for (size_t i = 0; i < table->local_devices.len; i++) {
		if (table->local_devices.items[i] == device)
			return true;
	}
	return false;
}

bool op_mounts_have_local_device(struct op_mounts *mounts, uint32_t tid, uint64_t device)
{
	return lists_device(our_table(mounts), device) ||
	       lists_device(table_of(mounts, tid), device);
}
