# SPDX-License-Identifier: GPL-2.0-or-later
# bench/run builds these when it needs them.
EXTRA_PROGRAMS += bench/hot_path bench/grow bench/label_bytes
bench_hot_path_SOURCES = bench/hot_path.c
bench_hot_path_LDADD = $(LINK_COLLECT)
bench_grow_SOURCES = bench/grow.c
bench_grow_LDADD = $(LINK_COLLECT)
bench_label_bytes_SOURCES = bench/label_bytes.c
bench_label_bytes_LDADD = $(LINK_FORMAT)
