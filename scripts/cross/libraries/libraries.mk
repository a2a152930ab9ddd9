# SPDX-License-Identifier: GPL-2.0-or-later
# Small static builds of the collector's libraries, for targets that Debian has no packages for.
#
#   make -C OUTPUT_DIR -f libraries.mk CC=... AR=... elfutils=DIR libiberty=DIR libzstd=DIR ...
#
# Each DIR is the unpacked source package of that name. The libraries' own build systems are not
# used: elfutils' needs argp, fts and obstack, which musl lacks, for parts that the collector never
# calls, and all of them favour speed over size.
HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
CFLAGS = -Os -w -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables \
	-fno-unwind-tables -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64

ELFUTILS_FLAGS = -DHAVE_CONFIG_H -I$(HERE)elfutils -I$(zlib) \
	$(addprefix -I$(elfutils)/,lib libelf libdw libdwelf libebl libasm backends)

elf_SOURCES = $(wildcard $(elfutils)/libelf/*.c)
elf_HEADERS = $(addprefix $(elfutils)/libelf/,gelf.h libelf.h)
elf_FLAGS = $(ELFUTILS_FLAGS)

# Of libdw, only what reads call frame information is built.
dw_SOURCES = $(HERE)elfutils/backend.c $(addprefix $(elfutils)/,lib/error.c lib/next_prime.c \
	$(patsubst %,backends/%_cfi.c,aarch64 arm i386 riscv x86_64) \
	$(patsubst %,libdw/%.c,cfi cie fde frame-cache libdw_alloc dwarf_abbrev_hash \
		dwarf_begin_elf dwarf_cfi_addrframe dwarf_cfi_end dwarf_end dwarf_error \
		dwarf_frame_cfa dwarf_frame_info dwarf_frame_register dwarf_getcfi \
		dwarf_getcfi_elf dwarf_getlocation dwarf_next_cfi dwarf_sig8_hash) \
	libebl/eblabicfi.c)
dw_HEADERS = $(elfutils)/libdw/dwarf.h
dw_FOLDER = elfutils
dw_FOLDER_HEADERS = $(elfutils)/libdw/libdw.h
dw_FLAGS = $(ELFUTILS_FLAGS)

iberty_SOURCES = $(patsubst %,$(libiberty)/libiberty/%.c,cp-demangle rust-demangle safe-ctype)
iberty_FOLDER = libiberty
iberty_FOLDER_HEADERS = $(addprefix $(libiberty)/include/,ansidecl.h demangle.h libiberty.h)
iberty_FLAGS = -I$(libiberty)/include $(patsubst %,-DHAVE_%_H,ALLOCA LIMITS STDLIB STRING) \
	-DHAVE_DECL_BASENAME

popt_SOURCES = $(wildcard $(popt)/src/popt*.c)
popt_HEADERS = $(popt)/src/popt.h
popt_FLAGS = -I$(popt)/src -DPACKAGE='"popt"' -DPOPT_SYSCONFDIR='"/etc"' \
	$(addprefix -DHAVE_,MBSRTOWCS SECURE_GETENV SETUID STDALIGN_H STPCPY STRERROR VASPRINTF)

# libelf reads compressed sections with it.
z_SOURCES = $(patsubst %,$(zlib)/%.c,adler32 deflate inffast inflate inftrees trees zutil)
z_FLAGS = -DNO_GZIP

# These settings choose the smaller code where zstd has two kinds. They change no compressed byte.
zstd_SOURCES = $(wildcard $(patsubst %,$(libzstd)/lib/%/*.c,common compress decompress))
zstd_HEADERS = $(addprefix $(libzstd)/lib/,zstd.h zstd_errors.h)
zstd_FLAGS = -DZSTD_NO_INLINE -DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0 \
	-DHUF_FORCE_DECOMPRESS_X1 -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT

LIBRARIES = dw elf iberty popt z zstd
all: $(LIBRARIES:%=lib/lib%.a)
.PHONY: all

lib/lib%.a:
	mkdir -p objects/$* lib include/$($*_FOLDER)
	cd objects/$* && $(CC) $(CFLAGS) $($*_FLAGS) -c $($*_SOURCES)
	$(AR) crs $@ objects/$*/*.o
	$(if $($*_HEADERS),cp $($*_HEADERS) include)
	$(if $($*_FOLDER),cp $($*_FOLDER_HEADERS) include/$($*_FOLDER))
	rm -r objects/$*
