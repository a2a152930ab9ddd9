// SPDX-License-Identifier: GPL-2.0-or-later
/* Uses /dev/opsample wrongly in every way, and exits 0 if each is refused or does no harm. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kmodule/opsample_abi.h"
#include "tests/workloads/burn.h"

#define EXPECT(condition) \
	do { \
		if (!(condition)) \
			die(#condition); \
	} while (0)
#define REFUSED(call, cause) EXPECT((call) == -1 && errno == (cause))
#define REFUSED_WITH(field, value, cause) \
	do { \
		struct opsample_config bad = good; \
		bad.field = (value); \
		REFUSED(ioctl(device, OPSAMPLE_CONFIGURE, &bad), cause); \
	} while (0)

_Static_assert(sizeof(struct opsample_config) == 2712, "one layout for every caller");

static const struct opsample_config good = {
	.version = OPSAMPLE_ABI_VERSION,
	.ring_size = OPSAMPLE_LEAST_RING_SIZE,
	.wake_at = OPSAMPLE_LEAST_RING_SIZE,
	.stack_depth = 16,
	.sampler_count = 1,
	.samplers = { { OPSAMPLE_TYPE_TIMER, 0, OPSAMPLE_SAMPLE_USER | OPSAMPLE_SAMPLE_KERNEL,
			500000 } },
};

static void bad_requests(int device)
{
	REFUSED(open(OPSAMPLE_DEVICE, O_RDWR), EBUSY);
	REFUSED(ioctl(device, _IO(OPSAMPLE_IOC, 99)), ENOTTY);
	REFUSED(ioctl(device, OPSAMPLE_START), EINVAL);
	REFUSED(ioctl(device, OPSAMPLE_CONFIGURE, NULL), EFAULT);
	REFUSED(ioctl(device, OPSAMPLE_GET_STATUS, NULL), EFAULT);
	REFUSED(ioctl(device, OPSAMPLE_TAKE_FILE, NULL), ENOENT);
	REFUSED_WITH(version, 99, EPROTO);
	REFUSED_WITH(flags, ~0U, EINVAL);
	REFUSED_WITH(ring_size, 100000, EINVAL);
	REFUSED_WITH(ring_size, 1U << 31, EINVAL);
	REFUSED_WITH(wake_at, ~0U, EINVAL);
	REFUSED_WITH(stack_depth, OPSAMPLE_MAX_DEPTH + 1, EINVAL);
	REFUSED_WITH(sampler_count, 0, EINVAL);
	REFUSED_WITH(sampler_count, ~0U, EINVAL);
	REFUSED_WITH(samplers[0].period, 1, EINVAL);
	REFUSED_WITH(samplers[0].period, ~0ULL, EINVAL);
	REFUSED_WITH(samplers[0].event, OPSAMPLE_MAX_EVENTS, EINVAL);
	REFUSED_WITH(samplers[0].modes, 0, EINVAL);
	REFUSED_WITH(samplers[0].type, 1, EOPNOTSUPP);
	EXPECT(ioctl(device, OPSAMPLE_CONFIGURE, &good) == 0);
	REFUSED(ioctl(device, OPSAMPLE_CONFIGURE, &good), EBUSY);
}

static void *map(int device, size_t len, long cpu)
{
	return mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_SHARED, device, cpu * getpagesize());
}

static void scribble(int device)
{
	const size_t len = (size_t)getpagesize() + good.ring_size;
	volatile struct opsample_ring_header *ring = map(device, len, 0);
	struct opsample_file file;

	EXPECT(ring != MAP_FAILED);
	EXPECT(map(device, 2 * len, 0) == MAP_FAILED && map(device, len, 100000) == MAP_FAILED);

	/* Nobody reads the ring, so it fills, and counts what it loses. */
	for (int i = 0; i < 1000 && !ring->lost[0]; i++)
		burn(20);
	EXPECT(ring->lost[0] > 0 && ring->head <= good.ring_size);
	REFUSED(ioctl(device, OPSAMPLE_TAKE_FILE, NULL), EFAULT);
	EXPECT(ioctl(device, OPSAMPLE_TAKE_FILE, &file) == 0 && file.fd >= 0);

	const unsigned int true_head = ring->head;

	/* A garbage tail makes the ring look full. The driver must ignore the garbage head. */
	memset((void *)ring, 0x55, len);
	burn(10);
	ring->tail = true_head;
	burn(10);
	EXPECT(ring->head - true_head > 0 && ring->head - true_head <= good.ring_size);

	for (unsigned int back = 0; back < 2 * good.ring_size; back += 4099) {
		unsigned int tail = ring->head - back;

		memset((void *)ring, (int)back, len);
		ring->tail = tail;
		burn(2);
	}
}

int main(void)
{
	int device = open(OPSAMPLE_DEVICE, O_RDWR);

	EXPECT(device >= 0);
	bad_requests(device);
	EXPECT(ioctl(device, OPSAMPLE_STOP) == 0);
	EXPECT(ioctl(device, OPSAMPLE_START) == 0 && ioctl(device, OPSAMPLE_START) == 0);
	scribble(device);
	return 0; /* still sampling, with a ring mapped and files pinned */
}
